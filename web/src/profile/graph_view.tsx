import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { fitName } from "../text/names";
import { Choice, type Option } from "../ui/controls";
import { useSize } from "../ui/hooks";
import type { CallEdges } from "./calls";
import { useCallEdges } from "./calls_view";
import { callsLabel, costLabel, costTooltip, inclusiveMark } from "./columns";
import { type Context, linkToFunction, nameOf, objectColour, type ViewProps } from "./context";
import { type Drawing, type Link, layOut, NODE_HEIGHT, neighbourhood, type Point } from "./graph_layout";
import { costPair, type Pair, weight } from "./lens";

const SIZES: Option[] = ["12", "25", "50"].map((size) => [size, size]);
const NAME_LETTERS = 26;
const LETTER_WIDTH = 7;
const LINE_HEIGHT = 12;
const LEAST_READABLE_SCALE = 0.8;

/** dagre routes an edge from a node to itself badly, so direct recursion is a mark in the node. */
function nodeLines(context: Context, edges: CallEdges, fn: number): [string, string] {
  const [inclusive, self] = (["inclusive", "self"] as const).map((kind) =>
    costLabel(context, costPair(context.lens, kind, fn), kind === "self" ? undefined : inclusiveMark(fn)),
  );
  const recursive = edges.neighbours(fn, "callees").some((callee) => callee.fn === fn);
  const name = fitName(nameOf(context, fn), NAME_LETTERS) + (recursive ? " ↻" : "");
  return [name, context.lens.kind === "beside" ? `${inclusive}` : `${inclusive}  (self ${self})`];
}

function linkLines(context: Context, link: Link): string[] {
  return [costLabel(context, link.cost), callsLabel(context, link.calls, link.callee)].filter(Boolean);
}

function textWidth(lines: string[]): number {
  return LETTER_WIDTH * Math.max(...lines.map((line) => line.length));
}

/** A smooth curve from the first point to the last, drawn towards those between. */
function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, i) => {
    const next = points[i + 1];
    if (i === 0) return `M${x},${y}`;
    if (!next) return `L${x},${y}`;
    const end = i === points.length - 2 ? next : { x: (x + next.x) / 2, y: (y + next.y) / 2 };
    return `Q${x},${y} ${end.x},${end.y}`;
  });
  return (points.length > 2 ? steps.slice(0, -1) : steps).join("");
}

function trend({ lens }: Context, [now, before]: Pair): string {
  if (lens.kind !== "difference" || now === before) return "";
  return now > before ? "worse" : "better";
}

function labelSize(lines: string[]): { width: number; height: number } {
  return { width: textWidth(lines), height: LINE_HEIGHT * lines.length + 2 };
}

function Label({ lines, at }: { lines: string[]; at: Point }) {
  const { width, height } = labelSize(lines);
  return (
    <g transform={`translate(${at.x},${at.y - height / 2})`}>
      <rect x={-width / 2} width={width} height={height} />
      {lines.map((line, i) => (
        <text key={line} y={LINE_HEIGHT * (i + 1) - 1}>
          {line}
        </text>
      ))}
    </g>
  );
}

function Picture({
  context,
  fn,
  edges,
  drawing,
  scale,
}: ViewProps & { edges: CallEdges; drawing: Drawing; scale: number }) {
  const { lens } = context;
  const heaviest = Math.max(...drawing.links.map(({ cost }) => weight(lens, cost))) || 1;
  const largest =
    Math.max(...drawing.nodes.map((node) => weight(lens, costPair(lens, "inclusive", node.fn)))) || 1;
  return (
    <svg
      aria-label="Call graph"
      width={drawing.width * scale}
      height={drawing.height * scale}
      viewBox={`0 0 ${drawing.width} ${drawing.height}`}
    >
      <marker
        id="arrow"
        markerUnits="userSpaceOnUse"
        markerWidth="10"
        markerHeight="10"
        refX="8"
        refY="5"
        orient="auto"
      >
        <path d="M0,0L10,5L0,10z" />
      </marker>
      {drawing.links.map((link) => (
        <g key={`${link.caller} ${link.callee}`} class={`edge ${trend(context, link.cost)}`}>
          <title>{costTooltip(context, link.cost)}</title>
          <path
            d={curve(link.points)}
            stroke-width={1 + (3 * weight(lens, link.cost)) / heaviest}
            marker-end="url(#arrow)"
          />
          <Label lines={linkLines(context, link)} at={link.label} />
        </g>
      ))}
      {drawing.nodes.map(({ fn: id, x, y, width }) => {
        const cost = costPair(lens, "inclusive", id);
        const [name, figures] = nodeLines(context, edges, id);
        return (
          <g key={id} transform={`translate(${x - width / 2},${y - NODE_HEIGHT / 2})`}>
            <a
              href={id === fn ? undefined : linkToFunction(context, id)}
              class={`node ${trend(context, cost)} ${id === fn ? "chosen" : ""} ${context.functions.inlined[id] ? "inlined" : ""}`}
              style={{ "--colour": objectColour(context, id) }}
            >
              <title>{`${nameOf(context, id)}\n${costTooltip(context, cost, inclusiveMark(id))}`}</title>
              <rect width={width} height={NODE_HEIGHT} rx="5" />
              <rect
                class="share"
                x="6"
                y={NODE_HEIGHT - 8}
                height="3"
                width={((width - 12) * weight(lens, cost)) / largest}
              />
              <text x={width / 2} y="16" class="title">
                {name}
              </text>
              <text x={width / 2} y="30">
                {figures}
              </text>
            </a>
          </g>
        );
      })}
    </svg>
  );
}

export function GraphView({ context, fn }: ViewProps) {
  const edges = useCallEdges(context);
  const [box, { width, height }] = useSize<HTMLDivElement>();
  const [size, setSize] = useState("12");
  const [zoom, setZoom] = useState<number | "fit">();
  const drawing = useMemo(
    () =>
      edges &&
      layOut(
        neighbourhood(edges, fn, Number(size)),
        (id) => 18 + textWidth(nodeLines(context, edges, id)),
        (link) => labelSize(linkLines(context, link)),
      ),
    [context, edges, fn, size],
  );
  const fitting = drawing ? Math.min(1, (width - 2) / drawing.width, (height - 2) / drawing.height) : 1;
  const scale = zoom === "fit" ? Math.max(0.05, fitting) : (zoom ?? Math.max(LEAST_READABLE_SCALE, fitting));
  useLayoutEffect(() => {
    const centre = drawing?.nodes[0];
    const element = box.current;
    if (!centre || !element) return;
    element.scrollTo(centre.x * scale - element.clientWidth / 2, centre.y * scale - element.clientHeight / 2);
  }, [box, drawing, scale]);
  return (
    <>
      <div class="bar">
        <Choice label="Functions, at most" options={SIZES} value={size} onChange={setSize} />
        <span class="spacer" />
        <button type="button" class="button" aria-label="Zoom out" onClick={() => setZoom(scale / 1.25)}>
          −
        </button>
        <button type="button" class="button" aria-label="Zoom in" onClick={() => setZoom(scale * 1.25)}>
          +
        </button>
        <button type="button" class="button" onClick={() => setZoom("fit")}>
          Fit
        </button>
      </div>
      <div
        class="graph"
        ref={box}
        onPointerMove={(event) =>
          event.buttons === 1 && box.current?.scrollBy(-event.movementX, -event.movementY)
        }
      >
        {edges && drawing && (
          <Picture edges={edges} context={context} fn={fn} drawing={drawing} scale={scale} />
        )}
      </div>
    </>
  );
}
