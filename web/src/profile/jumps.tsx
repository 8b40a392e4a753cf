// The arrows of jumps, in a gutter beside a listing. Each row draws its own slice of them.
import { count } from "../text/numbers";
import { ROW_HEIGHT } from "../ui/table";
import type { Jump, Row } from "./listing";

const MOST_LANES = 8;
const LANE_WIDTH = 7;
const HEAD_WIDTH = 12;

export interface Arrow {
  from: number;
  to: number;
  lane: number;
}

/** Short jumps get the inner lanes. Where lanes run out, the jumps taken least are not drawn. */
export function arrowsOf(rows: Row[]): Arrow[] {
  const positions = new Map(rows.flatMap((row, i) => (row.kind === "code" ? [[row.key, i] as const] : [])));
  const jumps = rows.flatMap((row, from) =>
    row.kind !== "code"
      ? []
      : row.jumps.map(({ target, taken }) => ({ from, to: positions.get(target) ?? from, taken, lane: 0 })),
  );
  const place = (candidates: Arrow[]) => {
    const lanes = Array.from({ length: MOST_LANES }, () => new Uint8Array(rows.length));
    return candidates.filter((arrow) => {
      const span = [Math.min(arrow.from, arrow.to), Math.max(arrow.from, arrow.to) + 1] as const;
      arrow.lane = lanes.findIndex((used) => !used.subarray(...span).includes(1));
      return lanes[arrow.lane]?.fill(1, ...span);
    });
  };
  const length = ({ from, to }: Arrow) => Math.abs(from - to);
  const kept = place(jumps.filter((jump) => jump.taken && length(jump)).sort((a, b) => b.taken - a.taken));
  const byTaken = kept.map((arrow) => ({ ...arrow }));
  const byLength = place(kept.sort((a, b) => length(a) - length(b)));
  return byLength.length === byTaken.length ? byLength : byTaken;
}

export function gutterWidth(arrows: Arrow[]): number {
  return HEAD_WIDTH + LANE_WIDTH * arrows.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
}

export function Gutter({ arrows, row, width }: { arrows: Arrow[]; row: number; width: number }) {
  const middle = ROW_HEIGHT / 2;
  return (
    <svg class="gutter" width={width} height={ROW_HEIGHT} aria-hidden="true">
      {arrows
        .filter(({ from, to }) => Math.min(from, to) <= row && row <= Math.max(from, to))
        .map(({ from, to, lane }) => {
          const x = width - HEAD_WIDTH - lane * LANE_WIDTH - 0.5;
          const edge = row === Math.min(from, to) ? ROW_HEIGHT : 0;
          const head = row === to ? "m-5,-3.5l5,3.5l-5,3.5" : "";
          const path =
            row === from || row === to
              ? `M${x},${edge}V${middle}H${width - 1}${head}`
              : `M${x},0V${ROW_HEIGHT}`;
          return <path key={lane} d={path} class={to < from ? "backward" : "forward"} />;
        })}
    </svg>
  );
}

export function jumpsText(jumps: Jump[]): string {
  const taken = jumps.reduce((sum, jump) => sum + jump.taken, 0);
  const [only] = jumps;
  if (!only) return "";
  return jumps.length === 1 && only.executed ? `${count(taken)} of ${count(only.executed)}` : count(taken);
}
