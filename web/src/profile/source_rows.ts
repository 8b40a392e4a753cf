import type { FileTable } from "../data/format";
import { loadSource, type Source } from "../data/sources";
import { plural } from "../text/numbers";
import { staleSourceNotice } from "../ui/code";
import { entryOf, type Lens, weight } from "./lens";
import { loadParts, noteRows, type Row, Site } from "./listing";

const CONTEXT_LINES = 3;
/** The page holds half this many lines on each side of a line with a cost. */
const LONGEST_FILLED_GAP = 16;

function fileRows(file: number, path: string, sites: Map<number, Site>, source: Source): Row[] {
  const rows: Row[] = [{ kind: "heading", text: path || "Unknown file" }];
  const lines = [...sites.keys()].sort((a, b) => a - b);
  const lastLine = lines.at(-1) ?? 0;
  if (source.absence) rows.push({ kind: "note", text: source.absence });
  else if (lastLine > source.lineCount)
    rows.push({ kind: "note", text: staleSourceNotice(path, source.lineCount, lastLine) });
  const show = (line: number) => {
    const text = line ? (source.lines.get(line) ?? "") : "(no line information)";
    rows.push(
      ...(sites.get(line) ?? new Site()).rows({
        key: `${file}:${line}`,
        label: line ? String(line) : "",
        text,
      }),
    );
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
  return rows;
}

/** Inlined code brings in other files. The dearest comes first. */
export async function sourceRows(lens: Lens, files: FileTable, fn: number): Promise<Row[]> {
  const parts = await loadParts(lens, fn);
  const byFile = new Map<number, Map<number, Site>>();
  for (const part of parts) {
    const { source } = part.detail;
    const sites = source.rows.map(([file, line, ...self]) => {
      const site = entryOf(
        entryOf(byFile, file, () => new Map<number, Site>()),
        line,
        () => new Site(),
      );
      site.self[part.side] += self[part.column] ?? 0;
      return site;
    });
    Site.addExits(sites, source, part, (row, target) => {
      const [file, line] = source.rows[row] ?? [];
      return target && target !== line ? `${file}:${target}` : undefined;
    });
  }
  const cost = (sites: Map<number, Site>) =>
    [...sites.values()].reduce((sum, site) => sum + weight(lens, site.self), 0);
  const sections = [...byFile]
    .sort(([, a], [, b]) => cost(b) - cost(a))
    .map(async ([file, sites]) =>
      fileRows(file, files.paths[file] ?? "", sites, await loadSource(files, file)),
    );
  return sections.length ? (await Promise.all(sections)).flat() : noteRows(parts);
}
