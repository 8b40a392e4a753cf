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

/** Each level groups by one subject. Groups keep the order of their first members. */
const LEVELS: Record<string, ((finding: Finding) => string | number)[] | undefined> = {
  kind: [(finding) => finding.title, (finding) => finding.origin],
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
