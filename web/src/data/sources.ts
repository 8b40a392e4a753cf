import { baseName } from "../text/names";
import { load } from "./chunks";
import type { FileTable, Frame } from "./format";

export interface Source {
  lines: Map<number, string>;
  lineCount: number;
  /** Why there are no lines. */
  absence?: string;
}

export async function loadSource(files: FileTable, file: number): Promise<Source> {
  const text = files.texts[file] ?? "";
  if (typeof text === "string") return { lines: new Map(), lineCount: 0, absence: text };
  const { passages, lineCount } = await load(text);
  const lines = new Map<number, string>();
  for (const [first, passage] of passages) {
    for (const [i, line] of passage.entries()) lines.set(first + i, line);
  }
  return { lines, lineCount };
}

export function placeName(files: FileTable, file: number, line: number): string {
  const name = baseName(files.paths[file] ?? "");
  return name && line ? `${name}:${line}` : name;
}

export function framePlace(files: FileTable, frame: Frame): string {
  return placeName(files, frame.file, frame.line) || baseName(frame.object);
}
