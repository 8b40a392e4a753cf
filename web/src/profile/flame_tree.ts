// The tree behind the flame graph. It unfolds on demand, since a call graph has exponentially many paths.
import { load } from "../data/chunks";
import type { StackTree } from "../data/format";
import { CallEdges } from "./calls";
import { costOf, entryOf, type Lens, type Measure, type Side, sidesOf } from "./lens";

export const ROOT = -1;

export interface FlameNode {
  fn: number;
  value: number;
  children: () => FlameNode[];
}

/** The tree of the whole program for ROOT, else that below every call of one function. */
export type FlameTree = (fn: number) => FlameNode;

function lazyNode(fn: number, value: number, unfold: () => FlameNode[]): FlameNode {
  let children: FlameNode[] | undefined;
  return { fn, value, children: () => (children ??= unfold().sort((a, b) => b.value - a.value)) };
}

export function exactTree({ parents, functions, inclusive }: StackTree, column: number): FlameTree {
  const childrenOf = new Map<number, number[]>();
  for (let node = 1; node < parents.length; node++)
    entryOf(childrenOf, parents[node] ?? 0, () => []).push(node);
  const merged = (fn: number, nodes: number[]): FlameNode =>
    lazyNode(
      fn,
      nodes.reduce((sum, node) => sum + (inclusive[column]?.[node] ?? 0), 0),
      () => {
        const byFunction = new Map<number, number[]>();
        for (const child of nodes.flatMap((node) => childrenOf.get(node) ?? [])) {
          entryOf(byFunction, functions[child] ?? 0, () => []).push(child);
        }
        return [...byFunction].map(([callee, members]) => merged(callee, members));
      },
    );
  return (fn) => {
    if (fn === ROOT) return merged(ROOT, [0]);
    // Only the outermost call counts: the inner ones of a recursion are part of it.
    const covered = new Uint8Array(parents.length);
    const outermost: number[] = [];
    for (let node = 1; node < parents.length; node++) {
      const inside = covered[parents[node] ?? 0];
      if (!inside && functions[node] === fn) outermost.push(node);
      if (inside || functions[node] === fn) covered[node] = 1;
    }
    return merged(fn, outermost);
  };
}

interface Path {
  fn: number;
  outer?: Path;
}

function timesOn(path: Path, fn: number): number {
  let times = 0;
  for (let step: Path | undefined = path; step; step = step.outer) if (step.fn === fn) times++;
  return times;
}

/**
 * Assumes that a function divides its cost among its callees in the same way whoever called it. A cycle is
 * followed once round; there the cost of all further rounds is shared among the calls that leave it.
 */
function estimatedTree(edges: CallEdges, side: Side, measure: Measure): FlameTree {
  const below = (path: Path, value: number): FlameNode =>
    lazyNode(path.fn, value, () => {
      const reentered = timesOn(path, path.fn) > 1;
      const callees = edges
        .neighbours(path.fn, "callees")
        .filter(({ fn, cost }) => cost[side] && fn !== path.fn && timesOn(path, fn) < (reentered ? 1 : 2));
      const parts = callees.reduce((sum, { cost }) => sum + cost[side], costOf(measure, "self", path.fn));
      const whole = reentered ? parts : Math.max(parts, costOf(measure, "inclusive", path.fn));
      return callees.map(({ fn, cost }) => below({ fn, outer: path }, (value * cost[side]) / whole));
    });
  const roots = () => {
    const inclusive = measure.costs.inclusive[measure.column] ?? [];
    const incoming = edges.incoming(side, inclusive.length);
    const uncalled: [number, number][] = [];
    for (const [fn, cost] of inclusive.entries()) {
      if (cost > (incoming[fn] ?? 0)) uncalled.push([fn, cost - (incoming[fn] ?? 0)]);
    }
    // A profile that starts inside a recursion has callers for everything.
    const largest = inclusive.reduce((a, b) => Math.max(a, b), 0);
    if (!uncalled.length && largest) uncalled.push([inclusive.indexOf(largest), largest]);
    const sum = uncalled.reduce((total, [, cost]) => total + cost, 0);
    return uncalled.map(([fn, cost]) => below({ fn }, cost * Math.min(1, measure.total / sum)));
  };
  return (fn) =>
    fn === ROOT ? lazyNode(ROOT, measure.total, roots) : below({ fn }, costOf(measure, "inclusive", fn));
}

/** One tree, or the new and the old one of a difference. */
export function loadFlameTrees(lens: Lens): Promise<FlameTree[]> {
  const sides = sidesOf(lens).slice(0, lens.kind === "difference" ? 2 : 1);
  return Promise.all(
    sides.map(async ([side, measure]) =>
      measure.variant.stacks === undefined
        ? estimatedTree(await CallEdges.load(lens), side, measure)
        : exactTree(await load(measure.variant.stacks), measure.column),
    ),
  );
}

export interface FlameBox {
  fn: number;
  value: number;
  /** The value of the same path in the old tree. */
  before: number;
  /** The functions from the root's child down to this box. */
  path: number[];
  left: number;
  width: number;
}

const MOST_BOXES = 4000;

/** The boxes at least `leastWidth` wide, where the end of the path `zoom` has width 1. */
export function flameBoxes(
  root: FlameNode,
  oldRoot: FlameNode | undefined,
  zoom: number[],
  leastWidth: number,
): FlameBox[] {
  const child = (node: FlameNode | undefined, fn: number) => node?.children().find((each) => each.fn === fn);
  const queue = [{ node: root, old: oldRoot, path: [] as number[], left: 0, width: 1 }];
  // Breadth first, so that the limit cuts off the deepest rows. The loop sees what it appends.
  for (const { node, old, path, left, width } of queue) {
    if (queue.length >= MOST_BOXES) break;
    const zoomed = path.every((fn, depth) => fn === zoom[depth]) && child(node, zoom[path.length] ?? ROOT);
    let next = left;
    for (const each of zoomed ? [zoomed] : node.children()) {
      const share = zoomed ? 1 : (width * each.value) / node.value;
      if (!(share >= leastWidth)) break;
      queue.push({
        node: each,
        old: child(old, each.fn),
        path: [...path, each.fn],
        left: next,
        width: share,
      });
      next += share;
    }
  }
  return queue.map(({ node, old, ...place }) => ({
    fn: node.fn,
    value: node.value,
    before: old?.value ?? 0,
    ...place,
  }));
}
