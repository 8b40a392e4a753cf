import { useCallback, useMemo } from "preact/hooks";
import { load } from "../data/chunks";
import type { FileTable, ProfileIndex } from "../data/format";
import { navigate, type Route } from "../route";
import { shortName } from "../text/names";
import { Name } from "../ui/cells";
import { CopyButton, Notice, type Option, Tabs } from "../ui/controls";
import { useLoaded, useShortcuts } from "../ui/hooks";
import { Split } from "../ui/split";
import { CallsView } from "./calls_view";
import { Badges, callsLabel, costLabel, costTooltip, inclusiveMark, locationOf } from "./columns";
import { type Context, functionAt, nameOf, objectOf, type ViewProps } from "./context";
import { FlameView } from "./flame_view";
import { FunctionTable } from "./function_table";
import { GraphView } from "./graph_view";
import { callPair, costOf, costPair, loadLens } from "./lens";
import { ListingView } from "./listing_view";
import { Toolbar } from "./toolbar";

const VIEWS: Option[] = [
  ["calls", "Calls"],
  ["graph", "Call graph"],
  ["flame", "Flame graph"],
  ["source", "Source"],
  ["disassembly", "Disassembly"],
];

/** The function at the top of the table as it opens. */
function dearest({ lens, functions }: Context): number {
  const [main, other] = lens.measures;
  const old = lens.kind === "difference" ? other : undefined;
  const size = (fn: number) => Math.abs(costOf(main, "self", fn) - costOf(old, "self", fn));
  return functions.names.reduce((best, _, fn) => (size(fn) > size(best) ? fn : best), 0);
}

function Selection({ context, fn }: ViewProps) {
  const { lens, files, functions } = context;
  const name = nameOf(context, fn);
  const calls = callsLabel(context, callPair(lens, fn), fn);
  return (
    <header class="selection">
      <div>
        <h2>
          <Name name={name} />
        </h2>
        <Badges context={context} fn={fn} />
        <span class="spacer" />
        <CopyButton label="Copy name" text={name} />
      </div>
      {shortName(name) !== name && <p class="full-name">{name}</p>}
      <div>
        {(["self", "inclusive"] as const).map((kind) => {
          const mark = kind === "inclusive" ? inclusiveMark(fn) : undefined;
          return (
            <span key={kind} title={costTooltip(context, costPair(lens, kind, fn), mark)}>
              <span class="muted">{kind} </span>
              {costLabel(context, costPair(lens, kind, fn), mark)}
            </span>
          );
        })}
        {calls && (
          <span>
            <span class="muted">called </span>
            {calls}
          </span>
        )}
        <span class="name muted" title={`${files.paths[functions.files[fn] ?? 0]}\n${objectOf(context, fn)}`}>
          {locationOf(context, fn)}
        </span>
      </div>
    </header>
  );
}

function Views({ context, fn, route }: ViewProps & { route: Route }) {
  const [view = "calls"] = VIEWS.find(([key]) => key === route.view) ?? [];
  useShortcuts(
    Object.fromEntries(VIEWS.map(([key], i) => [i + 1, () => key !== view && navigate({ view: key })])),
  );
  return (
    <>
      <Selection context={context} fn={fn} />
      <Tabs label="Views" options={VIEWS} value={view} onChange={(to) => navigate({ view: to })} />
      {view === "calls" && <CallsView context={context} fn={fn} />}
      {view === "graph" && <GraphView context={context} fn={fn} />}
      {view === "flame" && <FlameView context={context} fn={fn} route={route} />}
      {view === "source" && <ListingView context={context} fn={fn} source={true} />}
      {view === "disassembly" && <ListingView context={context} fn={fn} source={false} />}
    </>
  );
}

export function ProfilePage({
  index,
  files,
  route,
}: {
  index: ProfileIndex;
  files: FileTable;
  route: Route;
}) {
  const { compare, event, beside, thread, loader, inlined } = route;
  const loaded = useLoaded(
    useCallback(
      () =>
        Promise.all([
          loadLens(index, { compare, event, beside, thread, loader, inlined }),
          load(index.functions),
        ]),
      [index, compare, event, beside, thread, loader, inlined],
    ),
  );
  const absolute = route.units === "absolute";
  const context = useMemo(
    () => loaded && { lens: loaded[0], functions: loaded[1], files, absolute },
    [loaded, files, absolute],
  );
  const fn = useMemo(() => {
    if (!context) return -1;
    return route.fn === undefined ? dearest(context) : functionAt(context.functions, route.fn, route.nth);
  }, [context, route.fn, route.nth]);
  if (!context) return null;
  if (!context.functions.names.length) return <Notice>The profile is empty: it holds no function.</Notice>;
  return (
    <>
      <Toolbar index={index} context={context} route={route} />
      <Split share={context.lens.kind === "beside" ? 54 : 45}>
        <FunctionTable context={context} fn={fn} grouping={route.group ?? ""} />
        {fn < 0 ? (
          <Notice>This profile has no function {route.fn}.</Notice>
        ) : (
          <Views context={context} fn={fn} route={route} />
        )}
      </Split>
    </>
  );
}
