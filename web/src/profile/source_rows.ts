import type { FileTable } from "../data/format";
import { loadSource, type Source } from "../data/sources";
import { baseName } from "../text/names";
import { plural } from "../text/numbers";
import { staleSourceNotice } from "../ui/code";
import { entryOf, type Lens, type Side, weight } from "./lens";
import { type FileRun, type LinePairs, pairLines } from "./line_pairs";
import { loadParts, noteRows, type Part, type Row, Site, setApart } from "./listing";

const CONTEXT_LINES = 3;
/** The page holds half this many lines on each side of a line with a cost. */
const LONGEST_FILLED_GAP = 16;

/** The lines of one file, under one heading. */
class Section {
  readonly sites = new Map<number, Site>();
  /** Old lines that the new text lacks, by the new line that they follow. */
  readonly removed = new Map<number, { line: number; text: string; site: Site }[]>();
  readonly notes: string[] = [];
  /** The one run whose costs it has, if they cannot be compared with the other's. */
  alone?: Side;

  constructor(
    readonly file: number,
    readonly heading: string,
    readonly source: Source,
  ) {}

  at(line: number): Site {
    return entryOf(this.sites, line, () => new Site());
  }

  rows(): Row[] {
    const { source, sites } = this;
    const lines = [...new Set([...sites.keys(), ...this.removed.keys()])].sort((a, b) => a - b);
    const lastLine = lines.at(-1) ?? 0;
    const notes = [...this.notes];
    if (source.absence) notes.push(source.absence);
    else if (lastLine > source.lineCount)
      notes.push(staleSourceNotice(this.heading, source.lineCount, lastLine));
    const rows: Row[] = [{ kind: "heading", text: this.heading }];
    rows.push(...notes.map((text): Row => ({ kind: "note", text })));
    const show = (line: number) => {
      const text = line ? (source.lines.get(line) ?? "") : "(no line information)";
      const label = line ? String(line) : "";
      rows.push(...(sites.get(line) ?? new Site()).rows({ key: this.key(line), label, text }));
      for (const old of this.removed.get(line) ?? [])
        rows.push(...old.site.rows({ key: "", label: `was ${old.line}`, text: old.text, removed: true }));
    };
    const showText = (from: number, to: number) => {
      for (let line = from; line <= to; line++) if (source.lines.has(line)) show(line);
    };
    let previous = 0;
    for (const line of lines) {
      if (previous && line - previous <= LONGEST_FILLED_GAP) showText(previous + 1, line - 1);
      else {
        if (previous && !source.absence) {
          showText(previous + 1, previous + CONTEXT_LINES);
          rows.push({
            kind: "gap",
            text: `${plural(line - previous - 1 - 2 * CONTEXT_LINES, "line")} without cost`,
          });
        }
        showText(line - CONTEXT_LINES, line - 1);
      }
      show(line);
      previous = line;
    }
    if (previous) showText(previous + 1, previous + CONTEXT_LINES);
    return this.alone === undefined ? rows : setApart(rows);
  }

  key(line: number): string {
    return `${this.alone}:${this.file}:${line}`;
  }
}

/** Where the lines that one run has in one file go. */
interface Placement {
  section: Section;
  site: (line: number) => Site;
  key: (line: number) => string;
}

function unmoved(section: Section): Placement {
  return { section, site: (line) => section.at(line), key: (line) => section.key(line) };
}

function moved(section: Section, pairs: LinePairs, old: FileRun, now: FileRun): Placement {
  const removed = new Map<number, Site>();
  let anchor = Math.max(1, [...now.costs.keys()].reduce((a, b) => Math.min(a, b)) - 1);
  for (const line of [...new Set([...pairs.keys(), ...old.costs.keys()])].sort((a, b) => a - b)) {
    anchor = pairs.get(line) ?? anchor;
    if (pairs.has(line)) continue;
    const site = entryOf(removed, line, () => new Site());
    entryOf(section.removed, anchor, () => []).push({ line, text: old.source.lines.get(line) ?? "", site });
  }
  return {
    section,
    site: (line) => removed.get(line) ?? section.at(pairs.get(line) ?? 0),
    key: (line) => section.key(pairs.get(line) ?? -1),
  };
}

async function fileRuns(lens: Lens, files: FileTable, parts: Part[], side: Side): Promise<FileRun[]> {
  const measure = lens.measures[side];
  const byFile = new Map<number, Map<number, number>>();
  for (const { detail, column } of parts.filter((part) => part.side === side)) {
    for (const [file, line, ...self] of detail.source.rows) {
      const costs = entryOf(byFile, file, () => new Map<number, number>());
      if (line) costs.set(line, (costs.get(line) ?? 0) + (self[column] ?? 0));
    }
  }
  const runs = [...byFile].map(async ([file, costs]) => ({
    file,
    costs,
    source: await loadSource(files, file),
    edited: measure?.run.editedFiles.includes(file) ?? false,
    sampled: measure?.variant.stacks !== undefined,
  }));
  return Promise.all(runs);
}

/** The same file, or else the only one of its name: two builds may lie in two folders. */
function counterpart(files: FileTable, run: FileRun, others: FileRun[]): FileRun | undefined {
  const nameOf = ({ file }: FileRun) => baseName(files.paths[file] ?? "");
  const namesakes = others.filter((other) => nameOf(other) === nameOf(run));
  return others.find(({ file }) => file === run.file) ?? (namesakes.length === 1 ? namesakes[0] : undefined);
}

function placements(
  lens: Lens,
  files: FileTable,
  mains: FileRun[],
  others: FileRun[],
): Map<string, Placement> {
  const placed = new Map<string, Placement>();
  const open = (side: Side, run: FileRun, isOld = false) => {
    const path = files.paths[run.file] || "Unknown file";
    const absence = "The file has changed since the old run, so its text is left out.";
    const source = isOld && run.edited ? { lines: new Map(), lineCount: 0, absence } : run.source;
    const section = new Section(run.file, isOld ? `Old: ${path}` : path, source);
    if (run.edited && !source.absence)
      section.notes.push("The file is newer than the profile: lines may have moved.");
    placed.set(`${side}:${run.file}`, unmoved(section));
    return section;
  };
  const sections = new Map(mains.map((run) => [run, open(0, run)]));
  for (const old of others) {
    const now = counterpart(files, old, mains);
    const section = now && sections.get(now);
    if (!now || !section) open(1, old, lens.kind === "difference");
    else if (lens.kind === "beside" || !old.costs.size) placed.set(`1:${old.file}`, unmoved(section));
    else {
      const pairs = now.costs.size ? pairLines(old, now) : undefined;
      if (pairs) placed.set(`1:${old.file}`, moved(section, pairs, old, now));
      else {
        section.alone = 0;
        open(1, old, true).alone = 1;
      }
    }
  }
  return placed;
}

/** Inlined code brings in other files. The dearest comes first, and what stands alone of the old run last. */
export async function sourceRows(lens: Lens, files: FileTable, fn: number): Promise<Row[]> {
  const parts = await loadParts(lens, fn);
  const placed = placements(
    lens,
    files,
    await fileRuns(lens, files, parts, 0),
    await fileRuns(lens, files, parts, 1),
  );
  for (const part of parts) {
    const { source } = part.detail;
    const placeOf = (file?: number) => placed.get(`${part.side}:${file}`);
    const sites = source.rows.map(([file, line, ...self]) => {
      const site = placeOf(file)?.site(line) ?? new Site();
      site.self[part.side] += self[part.column] ?? 0;
      return site;
    });
    Site.addExits(sites, source, part, (row, target) => {
      const [file, line] = source.rows[row] ?? [];
      return target && target !== line ? placeOf(file)?.key(target) : undefined;
    });
  }
  const cost = ({ sites }: Section) =>
    [...sites.values()].reduce((sum, site) => sum + weight(lens, site.self), 0);
  const sections = [...new Set([...placed.values()].map(({ section }) => section))];
  sections.sort((a, b) => Number(a.alone === 1) - Number(b.alone === 1) || cost(b) - cost(a));
  return sections.length ? sections.flatMap((section) => section.rows()) : noteRows(parts);
}
