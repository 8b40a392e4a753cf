import { useState } from "preact/hooks";
import type { FileTable, FindingStack, Frame } from "../data/format";
import { framePlace } from "../data/sources";
import { Name } from "./cells";
import { Excerpt } from "./code";

/** A stack beside the source of the frame that is picked in it. */
export function Stack({ table, files, stack }: { table: Frame[]; files: FileTable; stack: FindingStack }) {
  const [chosen, setChosen] = useState(stack.own);
  const frames = stack.frames.map((id) => table[id]);
  const frame = frames[chosen];
  return (
    <section class="stack">
      {stack.title && <h3>{stack.title}</h3>}
      {frame && (
        <div>
          <ol>
            {frames.map(
              (each, i) =>
                each && (
                  <li key={i}>
                    <button type="button" aria-pressed={i === chosen} onClick={() => setChosen(i)}>
                      <Name name={each.name} />
                      <span class="name muted" title={files.paths[each.file] || each.object}>
                        {framePlace(files, each)}
                      </span>
                    </button>
                  </li>
                ),
            )}
          </ol>
          <Excerpt files={files} frame={frame} context={3} />
        </div>
      )}
    </section>
  );
}
