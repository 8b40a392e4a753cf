// What annotated source and disassembly have in common.
import { load } from "../data/chunks";
import type { FunctionDetail, Listing } from "../data/format";
import { entryOf, type Lens, type Pair, type Side, sidesOf } from "./lens";

export interface Call {
  callee: number;
  cost: Pair;
  calls: Pair;
}

export interface Jump {
  /** The key of a row. */
  target: string;
  taken: number;
  executed: number;
}

interface Code {
  key: string;
  label: string;
  text: string;
  place?: string;
  /** A line of the old run that the new text lacks. */
  removed?: boolean;
}

/** A row that is `apart` has the cost of one run, which is not a change from nothing. */
export type Row = { apart?: boolean } & (
  | { kind: "heading" | "note" | "gap"; text: string }
  | ({ kind: "code"; self: Pair; jumps: Jump[] } & Code)
  | ({ kind: "call" } & Call)
);

export function setApart(rows: Row[]): Row[] {
  return rows.map((row) => ({ ...row, apart: true }));
}

/** What one measure knows of a function. */
export interface Part {
  side: Side;
  column: number;
  detail: FunctionDetail;
}

export async function loadParts(lens: Lens, fn: number): Promise<Part[]> {
  const parts: Part[] = [];
  for (const [side, { variant, column }] of sidesOf(lens)) {
    for (const shards of variant.layers) {
      const shard = shards[Math.floor(fn / lens.functionsPerShard)] ?? null;
      const details = (shard === null ? [] : await load(shard)).filter((detail) => detail.fn === fn);
      parts.push(...details.map((detail) => ({ side, column, detail })));
      if (details.length) break;
    }
  }
  return parts;
}

export function noteRows(parts: Part[]): Row[] {
  const notes = new Set(parts.flatMap(({ detail }) => detail.note ?? []));
  return [...notes].map((text) => ({ kind: "note", text }));
}

/** A source line or an instruction, with what happened there. */
export class Site {
  readonly self: Pair = [0, 0];
  private readonly calls = new Map<number, Call>();
  private readonly jumps: Jump[] = [];
  private jumpSide?: Side;

  /** `sites` stand for the listing's rows. `targetKey` names a jump's row, or drops the jump. */
  static addExits(
    sites: Site[],
    { calls, jumps }: Listing<unknown>,
    { side, column }: Part,
    targetKey: (row: number, target: number) => string | undefined,
  ): void {
    for (const [row, callee, count, ...cost] of calls) {
      const site = sites[row];
      if (!site) continue;
      const call = entryOf(site.calls, callee, (): Call => ({ callee, cost: [0, 0], calls: [0, 0] }));
      call.cost[side] += cost[column] ?? 0;
      call.calls[side] += count;
    }
    for (const [row, to, taken, executed] of jumps) {
      const site = sites[row];
      const target = targetKey(row, to);
      // Counts from two runs would add up to nonsense, so the first to come supplies them.
      if (!site || !target || (site.jumpSide ?? side) !== side) continue;
      site.jumpSide = side;
      site.jumps.push({ target, taken, executed });
    }
  }

  rows(code: Code): Row[] {
    const calls = [...this.calls.values()].sort((a, b) => b.cost[0] - a.cost[0]);
    return [
      { kind: "code", ...code, self: this.self, jumps: this.jumps },
      ...calls.map((call): Row => ({ kind: "call", ...call })),
    ];
  }
}
