import { useCallback, useMemo } from "preact/hooks";
import { WithPath } from "../ui/cells";
import { CodeLine } from "../ui/code";
import { Notice } from "../ui/controls";
import { useLoaded } from "../ui/hooks";
import { type Column, Table } from "../ui/table";
import { callsLabel, costColumns, FunctionName } from "./columns";
import { type Context, select, type ViewProps } from "./context";
import { disassemblyRows } from "./disassembly_rows";
import { arrowsOf, Gutter, gutterWidth, jumpsText } from "./jumps";
import { type Pair, type Side, weight } from "./lens";
import type { Row } from "./listing";
import { sourceRows } from "./source_rows";

const LETTER_WIDTH = 7.3;
const LEAST_TEXT_WIDTH = 230;
const MOST_LETTERS = 160;

function costOf(row: Row): Pair | undefined {
  return row.kind === "code" ? row.self : row.kind === "call" ? row.cost : undefined;
}

function aligned(instruction: string): string {
  return instruction.replace(/^\w+(?= )/, (operation) => operation.padEnd(7));
}

function Text({ context, row, source }: { context: Context; row: Row; source: boolean }) {
  if (row.kind === "code")
    return source ? (
      <CodeLine text={row.text} />
    ) : (
      <code class="name" title={row.text}>
        {aligned(row.text)}
      </code>
    );
  if (row.kind !== "call") return <WithPath text={row.text} />;
  return (
    <>
      <span class="muted">↳ {row.apart ? "" : callsLabel(context, row.calls, row.callee)}</span>
      <FunctionName context={context} fn={row.callee} />
    </>
  );
}

function columnsFor(context: Context, rows: Row[], source: boolean): Column<Row>[] {
  const code = rows.filter((row) => row.kind === "code");
  const largest = (size: (row: (typeof code)[number]) => number) =>
    code.reduce((most, row) => Math.max(most, size(row)), 0);
  // Calls are often far dearer than any line, and would leave every line cold.
  const lineScale: Pair = [largest((row) => row.self[0]), largest((row) => row.self[1])];
  const dearest = (side: Side) => rows.reduce((most, row) => Math.max(most, costOf(row)?.[side] ?? 0), 0);
  const callScale: Pair = [dearest(0), dearest(1)];
  const scale = (row: Row) => (row.kind === "call" ? callScale : lineScale);
  const arrows = arrowsOf(rows);
  const gutter = gutterWidth(arrows);
  const jumpLetters = largest((row) => jumpsText(row.jumps).length);
  const hasNoChanges =
    context.lens.kind === "difference" && code.length > 0 && code.every((row) => row.apart);
  const columns: (Column<Row> | false)[] = [
    ...costColumns(context, "Cost", costOf, {
      scale,
      heat: true,
      operands: rows.some((row) => row.apart),
      compared: (row) => !row.apart,
    }).slice(hasNoChanges ? 1 : 0),
    {
      title: source ? "Line" : "Address",
      width: Math.max(source ? 46 : 68, 16 + LETTER_WIDTH * largest((row) => row.label.length)),
      numeric: true,
      cell: (row) => row.kind === "code" && <span class="line-number">{row.label}</span>,
    },
    arrows.length > 0 && {
      title: "",
      width: gutter + 12,
      cell: (_, index) => <Gutter arrows={arrows} row={index} width={gutter} />,
    },
    {
      title: source ? "Source" : "Instruction",
      width: source
        ? Math.max(
            LEAST_TEXT_WIDTH,
            16 +
              LETTER_WIDTH *
                Math.min(
                  MOST_LETTERS,
                  largest((row) => row.text.length),
                ),
          )
        : LEAST_TEXT_WIDTH,
      grow: 3,
      cell: (row) => <Text context={context} row={row} source={source} />,
    },
    jumpLetters > 0 && {
      title: "Jumped",
      hint: "How often the jump was taken, of the times that it was reached",
      width: Math.max(64, 16 + LETTER_WIDTH * jumpLetters),
      numeric: true,
      cell: (row) => row.kind === "code" && <span class="muted">{jumpsText(row.jumps)}</span>,
    },
    code.some((row) => row.place) && {
      title: "Source line",
      spare: 1,
      width: 130,
      grow: 1,
      cell: (row) =>
        row.kind === "code" && (
          <span class="name muted" title={row.place}>
            {row.place}
          </span>
        ),
    },
  ];
  return columns.filter((column) => column !== false);
}

function hottest({ lens }: Context, rows: Row[]): number {
  // Of two listings that stand apart, the new one opens.
  const weights = rows.map((row) =>
    row.apart && costOf(row)?.[1] ? 0 : weight(lens, costOf(row) ?? [0, 0]),
  );
  return weights.indexOf(weights.reduce((a, b) => Math.max(a, b), 0));
}

/** Source or disassembly, opened at its dearest row. */
export function ListingView({ context, fn, source }: ViewProps & { source: boolean }) {
  const { lens, files } = context;
  const rows = useLoaded(
    useCallback(
      () => (source ? sourceRows(lens, files, fn) : disassemblyRows(lens, files, fn)),
      [lens, files, fn, source],
    ),
  );
  const columns = useMemo(() => columnsFor(context, rows ?? [], source), [context, rows, source]);
  if (!rows) return null;
  if (!rows.length) {
    return (
      <Notice>
        {source
          ? "The profile has no lines for this function."
          : "The profile has no instructions for this function. Callgrind records them with --dump-instr=yes, and jumps with --collect-jumps=yes."}
      </Notice>
    );
  }
  return (
    <>
      {rows.some((row) => row.apart) && (
        <p class="notice warnings">
          {source ? "Lines" : "Instructions"} cannot be compared, since the runs may have had different{" "}
          {source ? "source" : "code"}. Each run has its own listing.
        </p>
      )}
      <Table
        label={source ? "Source" : "Disassembly"}
        rows={rows}
        columns={columns}
        current={hottest(context, rows)}
        rowClass={(row) => `listing ${row.kind} ${row.kind === "code" && row.removed ? "removed" : ""}`}
        onChoose={(row) => row.kind === "call" && select(context, row.callee)}
      />
    </>
  );
}
