import { useCallback } from "preact/hooks";
import { load } from "../data/chunks";
import type { FileTable, Heap, Manifest, Snapshot } from "../data/format";
import { framePlace } from "../data/sources";
import { navigate, type Route, type Step } from "../route";
import { bytes, count } from "../text/numbers";
import { Name, Swatch } from "../ui/cells";
import { Choice, Facts, Notice, Popover } from "../ui/controls";
import { useLoaded } from "../ui/hooks";
import { AllocationTree } from "./allocation_tree";
import { momentOf, siteColour, Timeline } from "./timeline";

const KEY_STEPS: Record<string, number | undefined> = { ArrowLeft: -1, ArrowRight: 1 };

interface MomentProps {
  heap: Heap;
  files: FileTable;
  snapshot: Snapshot;
  /** The chosen one, as a position in `heap.sites`. */
  site: number;
}

function positionOfLargest(sizes: number[]): number {
  return sizes.indexOf(sizes.reduce((a, b) => Math.max(a, b), 0));
}

function Legend({
  heap,
  files,
  snapshot,
  site,
  onChoose,
}: MomentProps & { onChoose: (site: number) => void }) {
  const named = snapshot.bySite?.reduce((a, b) => a + b, 0) ?? 0;
  const entry = (colour: string, name: string, place: string, size?: number) => (
    <>
      <Swatch colour={colour} />
      <Name name={name} />
      <span class="name muted remark">{place}</span>
      {size !== undefined && bytes(size)}
    </>
  );
  return (
    <ul class="legend" aria-label="Sites">
      {heap.sites.map((id, each) => {
        const frame = heap.frames[id];
        return (
          frame && (
            <li key={id}>
              <button type="button" aria-pressed={each === site} onClick={() => onChoose(each)}>
                {entry(siteColour(each), frame.name, framePlace(files, frame), snapshot.bySite?.[each])}
              </button>
            </li>
          )
        );
      })}
      <li>
        {entry("var(--other)", "Small or unrecorded sites", "", snapshot.bySite && snapshot.heap - named)}
      </li>
      <li>{entry("var(--line)", "Overhead and stacks", "", snapshot.extra + snapshot.stacks)}</li>
      {heap.snapshots.some((each) => !each.bySite && each.heap) && (
        <li class="muted">Hatched: estimated between the dots</li>
      )}
    </ul>
  );
}

function Moment({ heap, files, snapshot, site }: MomentProps) {
  const { tree } = snapshot;
  const loaded = useLoaded(
    useCallback(async () => tree !== undefined && { tree, nodes: await load(tree) }, [tree]),
  );
  if (tree === undefined)
    return <Notice>This snapshot has no allocation tree. Those that have one are dotted.</Notice>;
  if (!loaded || loaded.tree !== tree) return null;
  return (
    <AllocationTree
      key={`${tree} ${site}`}
      site={site}
      heap={heap}
      files={files}
      nodes={loaded.nodes}
      total={snapshot.heap}
    />
  );
}

export function HeapPage({
  heaps,
  files,
  route,
}: {
  heaps: Manifest["heaps"];
  files: FileTable;
  route: Route;
}) {
  const entry = heaps[Number(route.heap)] ?? heaps[0];
  const heap = useLoaded(useCallback(async () => entry && load(entry.data), [entry]));
  if (!heap || !entry) return null;
  const chosen = heap.snapshots[Number(route.snapshot)] ? Number(route.snapshot) : heap.peak;
  const snapshot = heap.snapshots[chosen];
  if (!snapshot) return <Notice>The heap profile holds no snapshot.</Notice>;
  const choose = (at: number, step?: Step) =>
    heap.snapshots[at] && navigate({ snapshot: String(at) }, at === chosen ? "pin" : step);
  const asked = heap.sites[Number(route.site)] === undefined ? -1 : Number(route.site);
  const site = asked < 0 ? positionOfLargest(snapshot.bySite ?? []) : asked;
  // A site that has nothing now is shown at its largest.
  const chooseSite = (to: number) => {
    const largest = positionOfLargest(heap.snapshots.map((each) => each.bySite?.[to] ?? 0));
    if (to === asked) navigate({ site: undefined });
    else navigate({ site: String(to), snapshot: String(snapshot.bySite?.[to] ? chosen : largest) });
  };
  return (
    <>
      <div class="bar toolbar">
        <Choice
          label="Profile"
          options={heaps.map(({ label }, i) => [String(i), label])}
          value={String(heaps.indexOf(entry))}
          onChange={(to) => navigate({ heap: to, snapshot: undefined, site: undefined })}
        />
        <button
          type="button"
          class="button"
          disabled={chosen === heap.peak}
          onClick={() => choose(heap.peak)}
        >
          Go to the peak
        </button>
        <output aria-label="Snapshot">
          Snapshot {chosen}
          {chosen === heap.peak && " (peak)"}: <b>{count(snapshot.heap)}</b> bytes in use
          <span class="muted">
            , {count(snapshot.extra)} of overhead
            {snapshot.stacks > 0 && `, ${count(snapshot.stacks)} of stacks`}, after {momentOf(heap, snapshot)}
          </span>
        </output>
        <span class="spacer" />
        <Popover label="Details">
          <Facts facts={heap.facts} />
        </Popover>
      </div>
      <figure
        class="chart"
        onKeyDown={(event) => KEY_STEPS[event.key] && choose(chosen + (KEY_STEPS[event.key] ?? 0), "key")}
      >
        <Timeline heap={heap} chosen={chosen} chosenSite={asked} onChoose={choose} />
        <Legend heap={heap} files={files} snapshot={snapshot} site={site} onChoose={chooseSite} />
      </figure>
      <Moment heap={heap} files={files} snapshot={snapshot} site={site} />
    </>
  );
}
