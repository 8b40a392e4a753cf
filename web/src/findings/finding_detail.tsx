import { useState } from "preact/hooks";
import type { FileTable, Finding, FindingStack, Findings } from "../data/format";
import { framePlace } from "../data/sources";
import { plural } from "../text/numbers";
import { Name } from "../ui/cells";
import { Excerpt } from "../ui/code";
import { CopyButton } from "../ui/controls";

interface Props {
  data: Findings;
  files: FileTable;
}

function Stack({ data, files, stack }: Props & { stack: FindingStack }) {
  const [chosen, setChosen] = useState(stack.own);
  const frames = stack.frames.map((id) => data.frames[id]);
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

export function FindingDetail({ data, files, finding }: Props & { finding: Finding }) {
  const processes = finding.processes.map((id) => data.processes[id]);
  return (
    <article class="finding scroll">
      <h2>{finding.what}</h2>
      <details>
        <summary class="muted">
          {finding.title} · {finding.leak ? "" : `${plural(finding.count, "time")} `}in{" "}
          {plural(processes.length, "process", "processes")}
        </summary>
        <pre>{processes.join("\n")}</pre>
      </details>
      {finding.stacks.map((stack, i) => (
        <Stack key={i} data={data} files={files} stack={stack} />
      ))}
      {finding.suppression && (
        <section class="suppression">
          <h3>
            Suppression <CopyButton label="Copy" text={finding.suppression} />
          </h3>
          <pre>{finding.suppression}</pre>
          {finding.alsoHidden > 0 && (
            <p class="muted">
              It also hides {plural(finding.alsoHidden, "other finding")} here, which no line of an entry can
              tell from this one.
            </p>
          )}
        </section>
      )}
    </article>
  );
}
