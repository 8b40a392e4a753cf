import { useState } from "preact/hooks";
import type { Heap, Snapshot } from "../data/format";
import { bytes, compact, count, ticks } from "../text/numbers";
import { paletteColour } from "../ui/cells";
import { useSize } from "../ui/hooks";

const MARGIN = { left: 68, right: 24, top: 22, bottom: 34 };
const TIME_UNITS: Record<string, string | undefined> = {
  i: "instructions",
  ms: "ms",
  B: "bytes allocated and freed",
};

/** The palette begins with grey, which here means no site. */
export function siteColour(site: number): string {
  return paletteColour(site + 1);
}

function totalOf({ heap, extra, stacks }: Snapshot): number {
  return heap + extra + stacks;
}

export function momentOf(heap: Heap, { time }: Snapshot): string {
  return `${count(time)} ${TIME_UNITS[heap.timeUnit] ?? heap.timeUnit}`;
}

/**
 * For each snapshot, the upper edges of the sites' bands. Only detailed snapshots know their sites, so their
 * bytes are interpolated in between, and growth that no detailed snapshot saw belongs to no site.
 */
function bandTops({ snapshots, sites }: Heap): number[][] {
  const detailed = snapshots.flatMap(({ bySite, heap }, at) =>
    bySite && heap ? [{ at, bySite, heap }] : [],
  );
  let next = 0;
  return snapshots.map(({ heap }, at) => {
    while (next < detailed.length - 1 && (detailed[next]?.at ?? 0) < at) next++;
    const after = detailed[next];
    const before = after && after.at > at ? (detailed[next - 1] ?? after) : after;
    if (!before || !after) return sites.map(() => 0);
    const progress = after === before ? 0 : (at - before.at) / (after.at - before.at);
    const between = (from = 0, to = 0) => from + (to - from) * progress;
    const shrink = Math.min(1, heap / between(before.heap, after.heap));
    let top = 0;
    return sites.map((_, site) => {
      top += shrink * between(before.bySite[site], after.bySite[site]);
      return top;
    });
  });
}

/** The nearest snapshot that has a tree, if any has. */
function nearest({ snapshots }: Heap, time: number): number {
  const anyDetailed = snapshots.some(({ tree }) => tree !== undefined);
  const distances = snapshots.map((each) =>
    anyDetailed && each.tree === undefined ? Infinity : Math.abs(each.time - time),
  );
  return distances.indexOf(distances.reduce((a, b) => Math.min(a, b), Infinity));
}

export function Timeline({
  heap,
  chosen,
  onChoose,
}: {
  heap: Heap;
  chosen: number;
  onChoose: (at: number) => void;
}) {
  const [box, { width, height }] = useSize<HTMLButtonElement>();
  const [hovered, setHovered] = useState(-1);
  const { snapshots } = heap;
  const end = snapshots.at(-1)?.time || 1;
  const ceiling = 1.04 * snapshots.reduce((most, each) => Math.max(most, totalOf(each)), 1);
  const span = Math.max(1, width - MARGIN.left - MARGIN.right);
  const x = (time: number) => MARGIN.left + (span * time) / end;
  const y = (size: number) =>
    MARGIN.top + Math.max(1, height - MARGIN.top - MARGIN.bottom) * (1 - size / ceiling);
  const area = (size: (snapshot: Snapshot, at: number) => number) =>
    `M${x(snapshots[0]?.time ?? 0)},${y(0)}${snapshots.map((each, at) => `L${x(each.time)},${y(size(each, at))}`).join("")}V${y(0)}z`;
  const under = (event: MouseEvent) => {
    const left = box.current?.getBoundingClientRect().left ?? 0;
    return nearest(heap, ((event.clientX - left - MARGIN.left) * end) / span);
  };
  const tops = bandTops(heap);
  const marker = (at: number, kind: string) => {
    const snapshot = snapshots[at];
    if (!snapshot) return null;
    const left = x(snapshot.time);
    return (
      <g class={`marker ${kind}`}>
        <path d={`M${left},${MARGIN.top - 4}V${y(0)}`} />
        <text x={left} y={MARGIN.top - 8} text-anchor={left > width - 80 ? "end" : "middle"}>
          {`${at === heap.peak ? "peak " : ""}${bytes(totalOf(snapshot))}`}
        </text>
      </g>
    );
  };
  return (
    <button
      type="button"
      class="timeline"
      ref={box}
      aria-label="Heap over time"
      onClick={(event) => event.detail > 0 && onChoose(under(event))}
      onPointerMove={(event) => setHovered(under(event))}
      onPointerLeave={() => setHovered(-1)}
    >
      <svg width={width} height={height} aria-hidden="true">
        {ticks(ceiling, 4, 1024).map((size) => (
          <g key={size} class="axis">
            <path d={`M${MARGIN.left},${y(size)}h${span}`} />
            <text x={MARGIN.left - 8} y={y(size) + 4} text-anchor="end">
              {bytes(size)}
            </text>
          </g>
        ))}
        {ticks(end, 8).map((time) => (
          <text key={time} class="axis" x={x(time)} y={y(0) + 17} text-anchor="middle">
            {compact(time)}
          </text>
        ))}
        <text class="axis" x={x(end)} y={height - 4} text-anchor="end">
          {TIME_UNITS[heap.timeUnit] ?? heap.timeUnit}
        </text>
        <path d={area(totalOf)} fill="var(--line)" />
        <path d={area((each) => each.heap)} fill="var(--other)" />
        {heap.sites
          .map((frame, site) => (
            <path
              key={frame}
              class="band"
              d={area((_, at) => tops[at]?.[site] ?? 0)}
              fill={siteColour(site)}
            />
          ))
          .reverse()}
        {snapshots.map(
          (each, at) => each.tree !== undefined && <circle key={at} cx={x(each.time)} cy={y(0)} r="2.5" />,
        )}
        {hovered !== chosen && marker(hovered, "hovered")}
        {marker(chosen, "chosen")}
      </svg>
    </button>
  );
}
