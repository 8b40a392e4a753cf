import type { FileTable, Finding, Findings } from "../data/format";
import { plural } from "../text/numbers";
import { CopyButton } from "../ui/controls";
import { Stack } from "../ui/stack";

interface Props {
  data: Findings;
  files: FileTable;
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
        <Stack key={i} table={data.frames} files={files} stack={stack} />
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
