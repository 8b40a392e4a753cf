import { useCallback, useMemo, useState } from "preact/hooks";
import { amount } from "../text/numbers";
import { useLoaded } from "../ui/hooks";
import { type Column, type Order, sortRows, Table } from "../ui/table";
import { CallEdges, type Direction, type Neighbour } from "./calls";
import { callColumns, callsMark, costColumns, FunctionName, locationColumn } from "./columns";
import { type Context, nameOf, select, type ViewProps } from "./context";
import { costPair } from "./lens";

/** Undefined until the edges of this very lens are decoded. */
export function useCallEdges({ lens }: Context): CallEdges | undefined {
  const edges = useLoaded(useCallback(() => CallEdges.load(lens), [lens]));
  return edges?.lens === lens ? edges : undefined;
}

const WORDS = {
  callers: { label: "Callers", heading: "Caller", empty: "Nothing calls this function." },
  callees: { label: "Callees", heading: "Callee", empty: "This function calls nothing." },
};

function perCallColumns(context: Context, calleeOf: (row: Neighbour) => number): Column<Neighbour>[] {
  const { lens } = context;
  const [{ run, event }] = lens.measures;
  if (lens.kind === "difference" || (lens.kind === "single" && !run.countsCalls)) return [];
  // Beside samples, this is their time for each counted call.
  const perCall = ({ cost, calls }: Neighbour) => cost[0] / (calls[run.countsCalls ? 0 : 1] || Infinity);
  return [
    {
      title: "Per call",
      width: 88,
      numeric: true,
      spare: 2,
      sortKey: perCall,
      cell: (row) =>
        perCall(row) ? callsMark(context, calleeOf(row)) + amount(perCall(row), event.unit) : "",
    },
  ];
}

function Neighbours({
  context,
  fn,
  edges,
  direction,
}: ViewProps & { edges: CallEdges; direction: Direction }) {
  const [order, setOrder] = useState<Order>();
  const { label, heading, empty } = WORDS[direction];
  const calleeOf = useCallback((row: Neighbour) => (direction === "callees" ? row.fn : fn), [direction, fn]);
  const columns = useMemo(
    (): Column<Neighbour>[] => [
      ...costColumns<Neighbour>(context, "Cost", (row) => row.cost, {
        scale: () => costPair(context.lens, "inclusive", fn),
        operands: true,
      }),
      ...callColumns<Neighbour>(context, (row) => row.calls, calleeOf),
      ...perCallColumns(context, calleeOf),
      {
        title: heading,
        width: 170,
        grow: 3,
        sortKey: (row) => nameOf(context, row.fn),
        cell: (row) => <FunctionName context={context} fn={row.fn} />,
      },
      locationColumn(context, (row) => row.fn),
    ],
    [context, fn, heading, calleeOf],
  );
  const shownOrder = useMemo(
    () => order ?? { title: columns[0]?.title ?? "", descending: true },
    [order, columns],
  );
  const rows = useMemo(
    () => sortRows(edges.neighbours(fn, direction), columns, shownOrder),
    [edges, fn, direction, columns, shownOrder],
  );
  return (
    <div class={`neighbours ${direction}`} style={{ "--rows": Math.max(2, rows.length) }}>
      <h3>
        {label} <span class="badge">{rows.length}</span>
      </h3>
      <Table
        label={label}
        rows={rows}
        columns={columns}
        empty={empty}
        order={shownOrder}
        onOrder={setOrder}
        onChoose={(row) => select(context, row.fn, row.fn === fn ? "pin" : "push")}
      />
    </div>
  );
}

export function CallsView({ context, fn }: ViewProps) {
  const edges = useCallEdges(context);
  if (!edges) return null;
  return (
    <>
      <Neighbours context={context} fn={fn} edges={edges} direction="callers" />
      <Neighbours context={context} fn={fn} edges={edges} direction="callees" />
    </>
  );
}
