import type { Heap, Snapshot } from "../data/format";

export interface Bands {
  /** The upper edge of each site's band. */
  tops: number[];
  estimated: boolean;
}

/**
 * Only detailed snapshots know their sites. Between two, a site gets what it has in both, or what it must have
 * kept of the first if that is more. The rest belongs to no site, so none shows before it has run.
 */
function estimate({ heap }: Snapshot, lowest: number, before?: Snapshot, after?: Snapshot): number[] {
  const freed = (before?.heap ?? 0) - lowest;
  const sizes = (before?.bySite ?? []).map((size, site) =>
    Math.max(Math.min(size, after?.bySite?.[site] ?? 0), size - freed),
  );
  const sum = sizes.reduce((a, b) => a + b, 0);
  return sum > heap ? sizes.map((size) => (size * heap) / sum) : sizes;
}

export function bandsOf({ snapshots, sites }: Pick<Heap, "snapshots" | "sites">): Bands[] {
  // The next detailed snapshot, and whether the heap stays as it is until then.
  const ahead: { after?: Snapshot; steady: boolean }[] = [];
  for (let at = snapshots.length - 1; at >= 0; at--) {
    const { after, steady = false } = ahead[at + 1] ?? {};
    const each = snapshots[at];
    ahead[at] = each?.bySite
      ? { after: each, steady: true }
      : { after, steady: steady && each?.heap === after?.heap };
  }
  let before: Snapshot | undefined;
  let lowest = 0;
  return snapshots.map((snapshot, at) => {
    if (snapshot.bySite) before = snapshot;
    lowest = snapshot.bySite ? snapshot.heap : Math.min(lowest, snapshot.heap);
    const { after, steady } = ahead[at] ?? {};
    // A heap of one size may be made of other blocks, so that alone brings in no new site.
    const isUnchanged = steady && snapshot.heap !== before?.heap;
    const sizes =
      snapshot.bySite ?? (isUnchanged ? after?.bySite : estimate(snapshot, lowest, before, after));
    let top = 0;
    const tops = sites.map((_, site) => {
      top += sizes?.[site] ?? 0;
      return top;
    });
    return { tops, estimated: !snapshot.bySite };
  });
}
