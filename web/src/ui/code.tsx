import { useCallback } from "preact/hooks";
import type { FileTable, Frame } from "../data/format";
import { loadSource } from "../data/sources";
import { WithPath } from "./cells";
import { Notice } from "./controls";
import { useLoaded } from "./hooks";

const KEYWORDS =
  "auto begin break case catch class const constexpr continue default delete do else elsif end enum fn for " +
  "func function goto if impl inline let loop match namespace new procedure return sizeof static struct " +
  "switch template then throw try typedef typename using volatile while";
// One line at a time, and for any language: a hint to the eye, not a parser.
const TOKEN = new RegExp(
  String.raw`(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*-- .*)|("(?:\\.|[^"\\])*")|\b(${KEYWORDS.replaceAll(" ", "|")})\b`,
);
const TOKEN_CLASSES = ["", "comment", "string", "keyword"];

export function CodeLine({ text }: { text: string }) {
  return (
    <code>
      {text.split(TOKEN).map((part, i) => {
        const kind = TOKEN_CLASSES[i % TOKEN_CLASSES.length];
        return part && kind ? <span class={kind}>{part}</span> : part;
      })}
    </code>
  );
}

export function staleSourceNotice(path: string, lineCount: number, line: number): string {
  return `${path} has ${lineCount} lines, but the run names line ${line}: the file has changed since.`;
}

/** The source round a frame's line, or the reason why there is none. */
export function Excerpt({ files, frame, context }: { files: FileTable; frame: Frame; context: number }) {
  const loaded = useLoaded(
    useCallback(async () => ({ shown: frame, source: await loadSource(files, frame.file) }), [files, frame]),
  );
  if (!loaded) return null;
  const { shown, source } = loaded;
  const path = files.paths[shown.file] ?? "";
  if (source.absence) return <Notice>{source.absence}</Notice>;
  if (!shown.line) return <Notice>No source: the frame has no line number.</Notice>;
  if (shown.line > source.lineCount)
    return <Notice>{staleSourceNotice(path, source.lineCount, shown.line)}</Notice>;
  const numbers = Array.from({ length: 2 * context + 1 }, (_, i) => shown.line - context + i);
  return (
    <figure class="excerpt">
      <figcaption>
        <WithPath text={path} />
      </figcaption>
      <div>
        {numbers
          .filter((number) => source.lines.has(number))
          .map((number) => (
            <div key={number} class={number === shown.line ? "marked" : ""}>
              <span class="line-number">{number}</span>
              <CodeLine text={source.lines.get(number) ?? ""} />
            </div>
          ))}
      </div>
    </figure>
  );
}
