// The columns and labels that show a cost: one figure, a change, or two figures side by side.
import { baseName } from "../text/names";
import { amount, compact, count, percent, signed } from "../text/numbers";
import { Meter, Name, Swatch } from "../ui/cells";
import type { Column } from "../ui/table";
import { type Context, nameOf, objectColour, objectOf } from "./context";
import { type Lens, type Measure, type Pair, type Side, sidesOf, totals } from "./lens";

function figure(context: Context, measure: Measure, value: number): string {
  return context.absolute ? amount(value, measure.event.unit) : percent(value, measure.total);
}

function exactly({ total, event }: Measure, value: number): string {
  return `${count(value)} ${event.unit || event.name} (${percent(value, total)})`;
}

/** A change, as a share of the old total unless costs are absolute. */
function change(context: Context, [now, before]: Pair): string {
  const [main, old = main] = context.lens.measures;
  return signed(now - before, (size) => figure(context, old, size));
}

/** ≤ or ≈ for a cost that is not exact under a measure, else nothing. */
export type Mark = (measure: Measure) => string;

const EXACT: Mark = () => "";

export function inclusiveMark(fn: number): Mark {
  return ({ costs }) => (costs.bounded.includes(fn) ? "≤" : "");
}

/** The difference of two bounds is no bound. */
function changeMark({ measures }: Lens, mark: Mark): string {
  return measures.some(mark) ? "≈" : "";
}

/** The calls of an inlined function are not counted, but worked out from its instructions. */
export function callsMark({ functions }: Context, callee: number): string {
  return functions.inlined[callee] ? "≈" : "";
}

export function costLabel(context: Context, cost: Pair, mark = EXACT): string {
  if (context.lens.kind === "difference") return changeMark(context.lens, mark) + change(context, cost);
  return sidesOf(context.lens)
    .map(([side, measure]) => mark(measure) + figure(context, measure, cost[side]))
    .join(" | ");
}

export function callsLabel(context: Context, [main, other]: Pair, callee: number): string {
  const { lens } = context;
  const mark = callsMark(context, callee);
  if (lens.kind === "difference") return main === other ? "" : `${mark}${signed(main - other, compact)}×`;
  const calls = lens.measures[0].run.countsCalls ? main : other;
  return calls ? `${mark}${compact(calls)}×` : "";
}

export function costTooltip({ lens }: Context, cost: Pair, mark = EXACT): string {
  const labels = lens.kind === "difference" ? ["new: ", "old: "] : [];
  return sidesOf(lens)
    .map(([side, measure]) => (labels[side] ?? "") + mark(measure) + exactly(measure, cost[side]))
    .join("\n");
}

interface CostOptions<Row> {
  markOf?: (row: Row) => Mark;
  /** In a difference, whether a row has a change. If not, it has the cost of one run only. */
  compared?: (row: Row) => boolean;
  /** What fills a bar; the totals by default. */
  scale?: (row: Row) => Pair;
  /** Warm bars, and nothing at all for no cost. */
  heat?: boolean;
  /** In a difference, show the old and the new cost as well. */
  operands?: boolean;
}

export function costColumns<Row>(
  context: Context,
  title: string,
  costOf: (row: Row) => Pair | undefined,
  {
    scale = () => totals(context.lens),
    heat = false,
    operands = false,
    markOf = () => EXACT,
    compared = () => true,
  }: CostOptions<Row> = {},
): Column<Row>[] {
  const { lens } = context;
  const widest = Math.max(...lens.measures.map((measure) => figure(context, measure, measure.total).length));
  const width = Math.max(lens.kind === "single" ? 76 : 88, 30 + 7 * widest);
  const plain = (name: string, side: Side, measure: Measure): Column<Row> => ({
    title: name,
    hint: `${title}: ${measure.event.description || measure.event.name}, in ${measure.run.label}`,
    width: Math.max(width, 24 + 6.5 * name.length),
    numeric: true,
    sortKey: (row) => costOf(row)?.[side] ?? 0,
    cell: (row) => {
      const value = costOf(row)?.[side];
      if (value === undefined || (heat && !value)) return null;
      const tone = side ? "second" : heat ? "heat" : undefined;
      return (
        <Meter
          share={value / scale(row)[side]}
          tone={tone}
          title={markOf(row)(measure) + exactly(measure, value)}
        >
          {markOf(row)(measure)}
          {figure(context, measure, value)}
        </Meter>
      );
    },
  });
  const [main, other] = lens.measures;
  if (!other) return [plain(title, 0, main)];
  if (lens.kind === "beside") {
    return [plain(`${title} ${main.event.name}`, 0, main), plain(`${title} ${other.event.name}`, 1, other)];
  }
  const difference: Column<Row> = {
    title: `Δ ${title}`,
    hint: "New minus old; a share is of the old total. Sorts by the size of the change.",
    width,
    numeric: true,
    sortKey: (row) => {
      const [now, before] = costOf(row) ?? [0, 0];
      return Math.abs(now - before);
    },
    cell: (row) => {
      const cost = costOf(row);
      if (!cost || !compared(row) || (heat && !cost[0] && !cost[1])) return null;
      const delta = cost[0] - cost[1];
      const tone = delta > 0 ? "worse" : delta < 0 ? "better" : undefined;
      return (
        <Meter
          share={Math.abs(delta) / Math.max(...scale(row))}
          tone={tone}
          title={costTooltip(context, cost, markOf(row))}
        >
          {costLabel(context, cost, markOf(row))}
        </Meter>
      );
    },
  };
  // Shares of two different totals would not add up to the change.
  const operand = (name: string, side: Side): Column<Row> => ({
    title: name,
    width: 68,
    numeric: true,
    sortKey: (row) => costOf(row)?.[side] ?? 0,
    spare: heat ? undefined : 2,
    cell: (row) => {
      const value = costOf(row)?.[side] ?? 0;
      if (heat && !value) return null;
      return main.event.unit ? amount(value, main.event.unit) : compact(value);
    },
  });
  return operands ? [difference, operand("Old", 1), operand("New", 0)] : [difference];
}

/** No column if no run counts calls. */
export function callColumns<Row>(
  context: Context,
  callsOf: (row: Row) => Pair | undefined,
  calleeOf: (row: Row) => number,
): Column<Row>[] {
  const { lens } = context;
  const side = sidesOf(lens).find(([, { run }]) => run.countsCalls)?.[0];
  if (side === undefined) return [];
  const difference = lens.kind === "difference";
  const value = (row: Row) => {
    const calls = callsOf(row) ?? [0, 0];
    return difference ? calls[0] - calls[1] : calls[side];
  };
  return [
    {
      title: difference ? "Δ Calls" : "Calls",
      width: 88,
      numeric: true,
      sortKey: (row) => Math.abs(value(row)),
      hint: "≈ marks the calls of an inlined function, which are an estimate",
      spare: 3,
      cell: (row) =>
        value(row) !== 0 &&
        callsMark(context, calleeOf(row)) + (difference ? signed(value(row), count) : count(value(row))),
    },
  ];
}

export function Badges({ context, fn }: { context: Context; fn: number }) {
  const cycle = context.lens.measures[0].costs.cycles[fn];
  return (
    <>
      {context.functions.inlined[fn] ? <span class="badge">inlined</span> : null}
      {cycle ? (
        <span class="badge" title="One of a group of functions that call each other">
          cycle {cycle}
        </span>
      ) : null}
    </>
  );
}

export function FunctionName({ context, fn }: { context: Context; fn: number }) {
  return (
    <>
      <Swatch colour={objectColour(context, fn)} />
      <Name name={nameOf(context, fn)} />
      <Badges context={context} fn={fn} />
    </>
  );
}

export function locationOf(context: Context, fn: number): string {
  const file = baseName(context.files.paths[context.functions.files[fn] ?? 0] ?? "");
  const object = baseName(objectOf(context, fn));
  return file && object ? `${file} · ${object}` : file || object;
}

export function locationColumn<Row>(context: Context, functionOf: (row: Row) => number): Column<Row> {
  const whole = (row: Row) => (functionOf(row) < 0 ? "" : locationOf(context, functionOf(row)));
  const text = (row: Row) => whole(row).split(" · ")[0] ?? "";
  return {
    title: "Location",
    width: 92,
    spare: 1,
    grow: 1,
    sortKey: text,
    cell: (row) => (
      <span class="name muted" title={whole(row)}>
        {text(row)}
      </span>
    ),
  };
}
