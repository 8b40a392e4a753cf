// A lens is what the toolbar chooses: one measure, or two to compare. Every view reads its costs through it.
import { load } from "../data/chunks";
import type { Comparison, Costs, ProfileEvent, ProfileIndex, Run, Variant } from "../data/format";
import type { Route } from "../route";

/** One event of one variant of a run. */
export interface Measure {
  run: Run;
  variant: Variant;
  event: ProfileEvent;
  column: number;
  total: number;
  costs: Costs;
}

export interface Lens {
  comparison: Comparison;
  kind: Comparison["kind"];
  /** The main measure, and the other one if there are two. */
  measures: [Measure] | [Measure, Measure];
  functionsPerShard: number;
}

/** A cost under the main measure and under the other. */
export type Pair = [main: number, other: number];
export type Side = 0 | 1;

export type LensChoice = Pick<Route, "compare" | "event" | "beside" | "thread" | "loader" | "inlined">;

export function isFolded(choice: string | undefined, byDefault: boolean): boolean {
  return choice === undefined ? byDefault : choice === "folded";
}

async function loadMeasure(index: ProfileIndex, runNumber: number, choice: LensChoice): Promise<Measure> {
  const run = index.runs[runNumber];
  if (!run) throw new Error("The page names a run that it does not hold.");
  const thread = Math.max(0, run.threads.indexOf(choice.thread ?? ""));
  // A run has no variant for a folding that would change nothing.
  const fit = (variant: Variant) =>
    Number(variant.loaderFolded === isFolded(choice.loader, index.foldLoader)) +
    Number(variant.inlinedFolded === isFolded(choice.inlined, index.foldInlined));
  const variant = run.variants.filter((each) => each.thread === thread).sort((a, b) => fit(b) - fit(a))[0];
  const named = run.events.findIndex((each) => each.name === choice.event);
  const column = named < 0 ? run.defaultEvent : named;
  const event = run.events[column];
  if (!variant || !event) throw new Error("The profile holds no costs.");
  return {
    run,
    variant,
    event,
    column,
    total: variant.totals[column] ?? 0,
    costs: await load(variant.costs),
  };
}

/** A difference needs the event in both runs. */
export function eventsOf(index: ProfileIndex, comparison: Comparison): ProfileEvent[] {
  const events = index.runs[comparison.main]?.events ?? [];
  if (comparison.kind !== "difference") return events;
  const others = index.runs[comparison.other ?? -1]?.events ?? [];
  return events.filter((event) => others.some((other) => other.name === event.name));
}

export async function loadLens(index: ProfileIndex, choice: LensChoice): Promise<Lens> {
  const comparison = index.comparisons[Number(choice.compare)] ?? index.comparisons[0];
  if (!comparison) throw new Error("The page holds no profile.");
  const { kind } = comparison;
  const events = eventsOf(index, comparison);
  const usual = index.runs[comparison.main]?.events[index.runs[comparison.main]?.defaultEvent ?? 0];
  const chosen = events.find(({ name }) => name === choice.event) ?? events.find((each) => each === usual);
  const event = (chosen ?? events[0])?.name;
  // The threads of two runs do not correspond.
  const thread = kind === "single" ? choice.thread : undefined;
  const main = await loadMeasure(index, comparison.main, { ...choice, thread, event });
  const lens = { comparison, kind, functionsPerShard: index.functionsPerShard };
  if (comparison.other === undefined) return { ...lens, measures: [main] };
  const otherChoice = { ...choice, thread, event: kind === "difference" ? event : choice.beside };
  return { ...lens, measures: [main, await loadMeasure(index, comparison.other, otherChoice)] };
}

export function costOf(measure: Measure | undefined, kind: "self" | "inclusive", fn: number): number {
  return measure?.costs[kind][measure.column]?.[fn] ?? 0;
}

export function costPair(lens: Lens, kind: "self" | "inclusive", fn: number): Pair {
  return [costOf(lens.measures[0], kind, fn), costOf(lens.measures[1], kind, fn)];
}

export function callPair(lens: Lens, fn: number): Pair {
  return [lens.measures[0].costs.calls[fn] ?? 0, lens.measures[1]?.costs.calls[fn] ?? 0];
}

export function totals(lens: Lens): Pair {
  return [lens.measures[0].total, lens.measures[1]?.total ?? 0];
}

/** How much a cost matters, for choosing what to show first: its change, or its larger share. */
export function weight(lens: Lens, [main, other]: Pair): number {
  const [mainTotal, otherTotal] = totals(lens);
  if (lens.kind === "difference") return Math.abs(main - other);
  return Math.max(main / (mainTotal || 1), other / (otherTotal || 1));
}

export function sidesOf(lens: Lens): [Side, Measure][] {
  return lens.measures.map((measure, side) => [side as Side, measure]);
}

export function entryOf<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
