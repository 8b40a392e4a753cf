import { useCallback, useLayoutEffect, useMemo } from "preact/hooks";
import { navigate, type Route } from "../route";
import { fitName } from "../text/names";
import { Choice, type Option } from "../ui/controls";
import { useLoaded, useShortcuts, useSize } from "../ui/hooks";
import { costTooltip, type Mark } from "./columns";
import { type Context, nameOf, objectColour, routeTo, type ViewProps } from "./context";
import { type FlameBox, flameBoxes, loadFlameTrees, ROOT } from "./flame_tree";

const BOX_HEIGHT = 19;
const LEAST_PIXELS = 2;
const LETTER_WIDTH = 6.2;
const SCOPES: Option[] = [
  ["", "the whole program"],
  ["selection", "below the selection"],
];
const ESTIMATE =
  "The file holds calls between pairs of functions, not whole stacks. " +
  "Each function's cost is divided among its callees in the same way for all its callers.";

function colourOf(context: Context, { fn, value, before }: FlameBox): string {
  if (context.lens.kind === "difference") {
    const strength = Math.round(70 * Math.sqrt(Math.abs(value - before) / Math.max(value, before, 1)));
    return `color-mix(in srgb, var(${value > before ? "--worse" : "--better"}) ${strength}%, var(--line))`;
  }
  if (fn === ROOT) return "var(--line)";
  // Neighbours from one object differ in shade.
  return `color-mix(in srgb, ${objectColour(context, fn)} ${30 + ((fn * 7) % 5) * 7}%, var(--surface))`;
}

export function FlameView({ context, fn, route }: ViewProps & { route: Route }) {
  const { lens } = context;
  const [box, { width }] = useSize<HTMLDivElement>();
  const loaded = useLoaded(useCallback(async () => ({ lens, trees: await loadFlameTrees(lens) }), [lens]));
  const top = route.scope === "selection" ? fn : ROOT;
  const roots = useMemo(
    () => (loaded?.lens === lens ? loaded.trees.map((tree) => tree(top)) : []),
    [loaded, lens, top],
  );
  const zoom = useMemo(() => route.zoom?.split(".").map(Number) ?? [], [route.zoom]);
  const boxes = useMemo(
    () => (roots[0] && width ? flameBoxes(roots[0], roots[1], zoom, LEAST_PIXELS / width) : []),
    [roots, zoom, width],
  );
  useShortcuts({ Escape: () => navigate({ zoom: undefined }) });
  useLayoutEffect(() => box.current?.scrollTo(0, (zoom.length - 6) * BOX_HEIGHT), [box, zoom]);

  const choose = ({ fn: chosen, path }: FlameBox) => {
    // Below the selection, the new selection is the new root, which is a zoom already.
    const zoomPath = top === ROOT && path.length ? path.join(".") : undefined;
    navigate({ ...(chosen === ROOT ? {} : routeTo(context, chosen)), zoom: zoomPath });
  };
  // Beside counts, the graph is that of the samples alone.
  const shown: Context =
    lens.kind === "beside" ? { ...context, lens: { ...lens, measures: [lens.measures[0]] } } : context;
  const mark: Mark = ({ variant }) => (variant.stacks === undefined ? "≈" : "");
  const depth = boxes.at(-1)?.path.length ?? 0;
  return (
    <>
      <div class="bar">
        <Choice
          label="Show"
          options={SCOPES}
          value={route.scope ?? ""}
          onChange={(scope) => navigate({ scope: scope || undefined, zoom: undefined })}
        />
        {shown.lens.measures.some(mark) && (
          <span class="badge warning" title={ESTIMATE}>
            Estimated from call edges
          </span>
        )}
        {lens.kind === "difference" && (
          <span class="name muted" title="Widths are those of the new run">
            red grew, green shrank
          </span>
        )}
        <span class="spacer" />
        <button
          type="button"
          class="button"
          disabled={!zoom.length}
          onClick={() => navigate({ zoom: undefined })}
        >
          Reset zoom
        </button>
      </div>
      <div class="flame" ref={box}>
        <div style={{ height: (depth + 2) * BOX_HEIGHT }}>
          {boxes.map((each) => {
            const name = each.fn === ROOT ? "all" : nameOf(context, each.fn);
            const letters = Math.floor((each.width * width - 6) / LETTER_WIDTH);
            const outer = each.path.length < zoom.length;
            return (
              <button
                key={each.path.join(".")}
                type="button"
                class={`${each.fn === fn ? "chosen" : ""} ${outer ? "outer" : ""} ${context.functions.inlined[each.fn] ? "inlined" : ""}`}
                title={`${name}\n${costTooltip(shown, [each.value, each.before], mark)}`}
                tabIndex={letters < 3 ? -1 : 0}
                style={{
                  left: `${100 * each.left}%`,
                  width: `${100 * each.width}%`,
                  top: each.path.length * BOX_HEIGHT,
                  height: BOX_HEIGHT,
                  backgroundColor: colourOf(context, each),
                }}
                onClick={() => choose(each)}
              >
                {letters < 3 ? "" : fitName(name, letters)}
              </button>
            );
          })}
        </div>
      </div>
    </>
  );
}
