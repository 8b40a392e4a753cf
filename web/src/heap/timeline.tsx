import { useMemo, useState } from "preact/hooks";
import type { Heap, Snapshot } from "../data/format";
import { bytes, compact, count, ticks } from "../text/numbers";
import { paletteColour } from "../ui/cells";
import { useSize } from "../ui/hooks";
import { bandsOf } from "./bands";

const MARGIN = { left: 68, right: 24, top: 22, bottom: 34 };
/** The width in pixels of the last snapshot, which has no next one to reach to. */
const LAST_STEP = 4;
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
  chosenSite,
  onChoose,
}: {
  heap: Heap;
  chosen: number;
  /** The one band to stand out, or -1. */
  chosenSite: number;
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
  // A size holds until the next snapshot. A slope between the two would show one allocation as a leak.
  const area = (size: (snapshot: Snapshot, at: number) => number) =>
    `M${x(snapshots[0]?.time ?? 0)},${y(0)}${snapshots.map((each, at) => `H${x(each.time)}V${y(size(each, at))}`).join("")}H${x(end) + LAST_STEP}V${y(0)}z`;
  const under = (event: MouseEvent) => {
    const left = box.current?.getBoundingClientRect().left ?? 0;
    return nearest(heap, ((event.clientX - left - MARGIN.left) * end) / span);
  };
  const bands = useMemo(() => bandsOf(heap), [heap]);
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
              d={area((_, at) => bands[at]?.tops[site] ?? 0)}
              fill={
                chosenSite < 0 || site === chosenSite
                  ? siteColour(site)
                  : `color-mix(in srgb, ${siteColour(site)} 30%, var(--surface))`
              }
            />
          ))
          .reverse()}
        <pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
          <path d="M0,0V6" stroke="var(--surface)" stroke-width="2" opacity="0.55" />
        </pattern>
        <path
          class="estimated"
          d={area((_, at) => (bands[at]?.estimated ? (bands[at].tops.at(-1) ?? 0) : 0))}
          fill="url(#hatch)"
        />
        {snapshots.map(
          (each, at) => each.tree !== undefined && <circle key={at} cx={x(each.time)} cy={y(0)} r="2.5" />,
        )}
        {hovered !== chosen && marker(hovered, "hovered")}
        {marker(chosen, "chosen")}
      </svg>
    </button>
  );
}
