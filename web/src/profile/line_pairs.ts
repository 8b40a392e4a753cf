// Which line of the new run stands for which of the old. The source may have been edited in between, and the
// page then has the old text only if it lies in a folder of its own.
import type { Source } from "../data/sources";

/** What one run did in one file of a function. */
export interface FileRun {
  file: number;
  /** By line, without line 0. */
  costs: Map<number, number>;
  source: Source;
  /** The text on disk is younger than the run. */
  edited: boolean;
  sampled: boolean;
}

/** From old lines to new ones. An old line that is absent has been changed or removed. */
export type LinePairs = Map<number, number>;

const MOST_COMPARISONS = 4_000_000;
const LEAST_TELLING_LINES = 3;
const LEAST_SHARED_COST = 0.8;

function linesOf({ costs }: FileRun): number[] {
  return [...costs.keys()].sort((a, b) => a - b);
}

/** The longest common subsequence of the two texts, whatever their indentation. */
function byText(old: FileRun, now: FileRun): LinePairs | undefined {
  const [from = [], to = []] = [old, now].map((run) => {
    const lines = linesOf(run);
    const [first = 0, last = 0] = [lines[0], lines.at(-1)];
    return [...run.source.lines]
      .filter(([line]) => line >= first && line <= last)
      .map(([line, text]) => ({ line, text: text.trim() }));
  });
  if (from.length * to.length > MOST_COMPARISONS) return undefined;
  const width = to.length + 1;
  const lengths = new Uint16Array((from.length + 1) * width);
  const rest = (i: number, j: number) => lengths[i * width + j] ?? 0;
  const same = (i: number, j: number) => from[i]?.text === to[j]?.text;
  for (let i = from.length - 1; i >= 0; i--) {
    for (let j = to.length - 1; j >= 0; j--)
      lengths[i * width + j] = same(i, j) ? rest(i + 1, j + 1) + 1 : Math.max(rest(i + 1, j), rest(i, j + 1));
  }
  const pairs: LinePairs = new Map();
  for (let i = 0, j = 0; i < from.length && j < to.length; ) {
    if (same(i, j)) pairs.set(from[i++]?.line ?? 0, to[j++]?.line ?? 0);
    else if (rest(i + 1, j) >= rest(i, j + 1)) i++;
    else j++;
  }
  return pairs;
}

/** How far the function has moved, if the same pattern of lines ran. */
function shiftOf(old: FileRun, now: FileRun): number | undefined {
  const [from = [], to = []] = [old, now].map(linesOf);
  const shift = (to[0] ?? 0) - (from[0] ?? 0);
  if (from.length !== to.length || from.some((line, i) => line + shift !== to[i])) return undefined;
  const isTelling = from.length >= LEAST_TELLING_LINES || (old.edited && !old.sampled);
  return shift === 0 || isTelling ? shift : undefined;
}

function liesWithin(run: FileRun, other: FileRun): boolean {
  let shared = 0;
  let total = 0;
  for (const [line, cost] of run.costs) {
    total += cost;
    if (other.costs.has(line)) shared += cost;
  }
  return shared >= LEAST_SHARED_COST * total;
}

/** Undefined if the lines cannot be compared. */
export function pairLines(old: FileRun, now: FileRun): LinePairs | undefined {
  const hasOwnText = (run: FileRun) => !run.edited && !run.source.absence;
  if (old.file !== now.file && hasOwnText(old) && hasOwnText(now)) return byText(old, now);
  // Other input runs other lines of the same text. A copied file has a misleading date, so they must overlap.
  const isSameText = old.file === now.file && !old.edited && (liesWithin(old, now) || liesWithin(now, old));
  const shift = shiftOf(old, now) ?? (isSameText ? 0 : undefined);
  return shift === undefined ? undefined : new Map(linesOf(old).map((line) => [line, line + shift]));
}
