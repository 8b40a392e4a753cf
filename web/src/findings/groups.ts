import type { Finding, Findings } from "../data/format";

export interface Group {
  key: string;
  depth: number;
  /** A kind's name, or the frame that findings have as their origin. */
  subject: string | number;
  members: number[];
}

/** A finding is its position in the list. */
export type Row = number | Group;

const KIND_NAMES: Record<string, string | undefined> = {
  ClientCheck: "Failed client checks",
  FatalSignal: "Fatal signals",
  FdBadClose: "Descriptors closed twice",
  FdBadUse: "Uses of bad descriptors",
  FdNotClosed: "Descriptors left open",
  FishyValue: "Suspicious sizes",
  InvalidAlignment: "Invalid alignments",
  InvalidFree: "Invalid frees",
  InvalidJump: "Invalid jumps",
  InvalidMemPool: "Invalid memory pools",
  InvalidRead: "Invalid reads",
  InvalidSize: "Aligned allocations of size zero",
  InvalidWrite: "Invalid writes",
  Leak_DefinitelyLost: "Definitely lost",
  Leak_IndirectlyLost: "Indirectly lost",
  Leak_PossiblyLost: "Possibly lost",
  Leak_StillReachable: "Still reachable",
  MismatchedAllocateDeallocateAlignment: "Frees with the wrong alignment",
  MismatchedAllocateDeallocateSize: "Frees with the wrong size",
  MismatchedFree: "Mismatched frees",
  Overlap: "Overlapping copies",
  ReallocSizeZero: "Reallocations to size zero",
  SyscallParam: "Bad system call arguments",
  UninitCondition: "Branches on uninitialised values",
  UninitValue: "Uses of uninitialised values",
};

export function kindName(kind: string): string {
  return KIND_NAMES[kind] ?? kind;
}

/** Each level groups by one subject. Groups keep the order of their first members. */
const LEVELS: Record<string, ((finding: Finding) => string | number)[] | undefined> = {
  kind: [(finding) => finding.kind, (finding) => finding.origin],
  origin: [(finding) => finding.origin],
  none: [],
};

export function groupedRows(
  data: Findings,
  members: number[],
  grouping: string,
  closed: ReadonlySet<string>,
): Row[] {
  const levels = LEVELS[grouping] ?? [];
  const rowsOf = (ids: number[], depth: number, outerKey: string): Row[] => {
    const subjectOf = levels[depth];
    if (!subjectOf) return ids;
    const groups = new Map<string | number, Group>();
    for (const id of ids) {
      const subject = subjectOf(data.findings[id] as Finding);
      const group = groups.get(subject) ?? { key: `${outerKey}/${subject}`, depth, subject, members: [] };
      groups.set(subject, group);
      group.members.push(id);
    }
    return [...groups.values()].flatMap((group): Row[] => {
      // An origin needs a row of its own only where it has several findings.
      if (depth > 0 && group.members.length === 1) return group.members;
      return closed.has(group.key) ? [group] : [group, ...rowsOf(group.members, depth + 1, group.key)];
    });
  };
  return rowsOf(members, 0, grouping);
}
