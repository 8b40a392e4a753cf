import { load } from "../data/chunks";
import type { Edges } from "../data/format";
import { entryOf, type Lens, type Measure, type Pair, sidesOf } from "./lens";

export type Direction = "callers" | "callees";

/** The edges of function f are order[starts[f]] up to order[starts[f + 1]]. */
interface Index {
  starts: Uint32Array;
  order: Uint32Array;
}

const indexes = new WeakMap<number[], Index>();

function indexBy(keys: number[]): Index {
  const known = indexes.get(keys);
  if (known) return known;
  const starts = new Uint32Array(keys.reduce((a, b) => Math.max(a, b), 0) + 2);
  for (const key of keys) starts[key] = (starts[key] ?? 0) + 1;
  for (let i = 1; i < starts.length; i++) starts[i] = (starts[i] ?? 0) + (starts[i - 1] ?? 0);
  const order = new Uint32Array(keys.length);
  for (let edge = keys.length - 1; edge >= 0; edge--) {
    const key = keys[edge] ?? 0;
    starts[key] = (starts[key] ?? 0) - 1;
    order[starts[key]] = edge;
  }
  indexes.set(keys, { starts, order });
  return { starts, order };
}

export interface Neighbour {
  fn: number;
  cost: Pair;
  calls: Pair;
}

/** The call edges under a lens, with those of its two measures lined up. */
export class CallEdges {
  private constructor(
    readonly lens: Lens,
    private readonly edges: Edges[],
  ) {}

  static async load(lens: Lens): Promise<CallEdges> {
    return new CallEdges(
      lens,
      await Promise.all(lens.measures.map(({ variant }: Measure) => load(variant.edges))),
    );
  }

  neighbours(fn: number, direction: Direction): Neighbour[] {
    const found = new Map<number, Neighbour>();
    for (const [side, { column }] of sidesOf(this.lens)) {
      const edges = this.edges[side];
      if (!edges) continue;
      const { starts, order } = indexBy(edges[direction === "callers" ? "callees" : "callers"]);
      for (const edge of order.subarray(starts[fn] ?? 0, starts[fn + 1] ?? 0)) {
        const far = edges[direction][edge] ?? 0;
        const neighbour = entryOf(found, far, (): Neighbour => ({ fn: far, cost: [0, 0], calls: [0, 0] }));
        neighbour.cost[side] += edges.costs[column]?.[edge] ?? 0;
        neighbour.calls[side] += edges.calls[edge] ?? 0;
      }
    }
    return [...found.values()];
  }

  /** For each function, the cost of the calls to it from other functions. */
  incoming(side: number, functionCount: number): Float64Array {
    const sums = new Float64Array(functionCount);
    const edges = this.edges[side];
    const costs = edges?.costs[this.lens.measures[side]?.column ?? 0];
    edges?.callees.forEach((callee, edge) => {
      if (callee !== edges.callers[edge]) sums[callee] = (sums[callee] ?? 0) + (costs?.[edge] ?? 0);
    });
    return sums;
  }
}
