// biome-ignore-all lint/a11y/useSemanticElements: a <table> cannot position its rows, which virtual scrolling needs
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid holds the focus and names its active row
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for its rows
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "./hooks";

export const ROW_HEIGHT = 22;
const SPARE_ROWS = 8;

export interface Column<Row> {
  title: string;
  hint?: string;
  /** In pixels; the least width if the column grows. */
  width: number;
  grow?: number;
  numeric?: boolean;
  /** Where the table is too narrow, such columns are left out, the lowest number first. */
  spare?: number;
  cell: (row: Row, index: number) => ComponentChildren;
  sortKey?: (row: Row) => number | string;
}

export interface Order {
  title: string;
  descending: boolean;
}

export function sortRows<Row>(rows: Row[], columns: Column<Row>[], order: Order): Row[] {
  const key = (columns.find((column) => column.title === order.title) ?? columns[0])?.sortKey;
  if (!key) return rows;
  const keys = rows.map(key);
  const sign = order.descending ? -1 : 1;
  const positions = keys.map((_, i) => i);
  positions.sort((i, j) => {
    const a = keys[i] ?? 0;
    const b = keys[j] ?? 0;
    return a < b ? -sign : a > b ? sign : 0;
  });
  return positions.map((i) => rows[i] as Row);
}

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  empty?: string;
  /** The row to mark and to keep in sight. */
  current?: number;
  order?: Order;
  onOrder?: (order: Order) => void;
  /** A click, or Enter. */
  onChoose?: (row: Row) => void;
  /** The keys moved to a row. */
  onStep?: (row: Row) => void;
  onExpand?: (row: Row, open: boolean) => void;
  rowClass?: (row: Row) => string;
}

function widthOf<Row>(columns: Column<Row>[]): number {
  return columns.reduce((sum, column) => sum + column.width, 0);
}

/** The column that orders the rows always stays. */
function fitting<Row>(columns: Column<Row>[], width: number, order?: Order): Column<Row>[] {
  const rank = ({ spare, title }: Column<Row>) =>
    spare === undefined || title === order?.title ? Infinity : spare;
  const least = Math.min(...columns.map(rank));
  if (!width || widthOf(columns) <= width || least === Infinity) return columns;
  return fitting(
    columns.filter((column) => rank(column) !== least),
    width,
    order,
  );
}

function Heading<Row>({ column, order, onOrder }: { column: Column<Row> } & Partial<Props<Row>>) {
  const { title, numeric = false } = column;
  const sorted = order?.title === title;
  const direction = order?.descending ? "descending" : "ascending";
  return (
    <div
      role="columnheader"
      class={numeric ? "numeric" : ""}
      title={column.hint}
      aria-sort={sorted ? direction : "none"}
    >
      {onOrder && column.sortKey ? (
        <button
          type="button"
          onClick={() => onOrder({ title, descending: sorted ? !order.descending : numeric })}
        >
          {title}
        </button>
      ) : (
        title
      )}
    </div>
  );
}

/** A table that draws only the rows in sight, so that its length costs nothing. */
export function Table<Row>(props: Props<Row>) {
  const { rows, current = -1 } = props;
  const id = useId();
  const [box, { width: room, height }] = useSize<HTMLDivElement>();
  const columns = fitting(props.columns, room, props.order);
  const [scroll, setScroll] = useState(0);
  const [cursor, setCursor] = useState(current);
  const reordered = useRef(false);
  const page = Math.max(1, Math.floor(height / ROW_HEIGHT) - 1);

  useLayoutEffect(() => {
    const element = box.current;
    setCursor(current);
    if (!element || !rows.length) return;
    // Whoever sorts wants to see the top.
    const wanted = reordered.current ? 0 : Math.max(0, current);
    reordered.current = false;
    const top = wanted * ROW_HEIGHT - element.scrollTop;
    if (top < 0 || top > element.clientHeight - 2 * ROW_HEIGHT)
      element.scrollTop += top - element.clientHeight / 3;
    setScroll(element.scrollTop);
  }, [box, current, rows]);

  const reorder = (order: Order) => {
    reordered.current = true;
    props.onOrder?.(order);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const element = box.current;
    if (!element || event.target !== element || event.altKey) return;
    const targets: Record<string, number | undefined> = {
      ArrowDown: cursor + 1,
      ArrowUp: cursor - 1,
      PageDown: cursor + page,
      PageUp: cursor - page,
      Home: 0,
      End: rows.length - 1,
    };
    const target = targets[event.key];
    const index = Math.max(0, Math.min(rows.length - 1, target ?? cursor));
    const row = rows[index];
    if (row === undefined) return;
    if (target !== undefined) {
      const lowest = (index + 2) * ROW_HEIGHT + 4 - element.clientHeight;
      element.scrollTop = Math.min(index * ROW_HEIGHT, Math.max(element.scrollTop, lowest));
      setCursor(index);
      props.onStep?.(row);
    } else if (event.key === "Enter") props.onChoose?.(row);
    else if (props.onExpand && /^Arrow(Left|Right)$/.test(event.key))
      props.onExpand(row, event.key === "ArrowRight");
    else return;
    event.preventDefault();
  };

  const first = Math.max(0, Math.min(rows.length - page, Math.floor(scroll / ROW_HEIGHT)) - SPARE_ROWS);
  const tracks = columns.map(({ width, grow }) => (grow ? `minmax(${width}px, ${grow}fr)` : `${width}px`));
  const leastWidth = widthOf(columns);
  return (
    <div
      ref={box}
      class="table"
      role="grid"
      tabIndex={0}
      aria-label={props.label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={cursor < 0 ? undefined : `${id}-${cursor}`}
      style={{ "--tracks": tracks.join(" "), "--least": `${leastWidth}px`, "--row": `${ROW_HEIGHT}px` }}
      onScroll={(event) => setScroll(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div role="row" class="head">
        {columns.map((column) => (
          <Heading
            key={column.title}
            column={column}
            order={props.order}
            onOrder={props.onOrder && reorder}
          />
        ))}
      </div>
      {!rows.length && <p class="empty">{props.empty}</p>}
      <div class="body" style={{ height: rows.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}>
        {rows.slice(first, first + page + 2 * SPARE_ROWS).map((row, i) => {
          const index = first + i;
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={index === current}
              class={`${props.rowClass?.(row) ?? ""} ${index === cursor ? "cursor" : ""}`}
              onClick={() => {
                setCursor(index);
                props.onChoose?.(row);
              }}
            >
              {columns.map((column) => (
                <div key={column.title} role="gridcell" class={column.numeric ? "numeric" : ""}>
                  {column.cell(row, index)}
                </div>
              ))}
            </div>
          );
        })}
      </div>
    </div>
  );
}
