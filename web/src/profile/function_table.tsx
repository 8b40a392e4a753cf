import { useMemo, useState } from "preact/hooks";
import { navigate } from "../route";
import { baseName, matcher, spellings } from "../text/names";
import { count, plural } from "../text/numbers";
import { Twisty, withMember } from "../ui/cells";
import { Choice, type Option, Search } from "../ui/controls";
import { type Column, type Order, sortRows, Table } from "../ui/table";
import { callColumns, costColumns, FunctionName, inclusiveMark, locationColumn } from "./columns";
import { type Context, nameOf, select, type ViewProps } from "./context";
import { callPair, costOf, costPair, entryOf, type Pair } from "./lens";

interface Group {
  path: string;
  self: Pair;
  members: number[];
}

/** A function is its id, so that a table of any size allocates nothing for it. */
type Row = number | Group;

const GROUPINGS: Option[] = [
  ["", "nothing"],
  ["object", "object"],
  ["file", "file"],
];

function functionsIn({ lens, functions }: Context): number[] {
  const present: number[] = [];
  for (let fn = 0; fn < functions.names.length; fn++) {
    if (lens.measures.some((each) => costOf(each, "inclusive", fn) || each.costs.calls[fn])) present.push(fn);
  }
  return present;
}

function groupsOf(context: Context, members: number[], grouping: string): Group[] {
  const { functions, files, lens } = context;
  const [keys, paths] =
    grouping === "file" ? [functions.files, files.paths] : [functions.objects, functions.objectPaths];
  const groups = new Map<number, Group>();
  for (const fn of members) {
    const key = keys[fn] ?? 0;
    const group = entryOf(groups, key, (): Group => ({ path: paths[key] ?? "", self: [0, 0], members: [] }));
    group.members.push(fn);
    group.self[0] += costOf(lens.measures[0], "self", fn);
    group.self[1] += costOf(lens.measures[1], "self", fn);
  }
  const size = ({ self }: Group) => (lens.kind === "difference" ? Math.abs(self[0] - self[1]) : self[0]);
  return [...groups.values()].sort((a, b) => size(b) - size(a));
}

function columnsFor(context: Context, isOpen: (group: Group) => boolean): Column<Row>[] {
  const { lens } = context;
  const isFunction = (row: Row) => typeof row === "number";
  const name: Column<Row> = {
    title: "Function",
    width: 170,
    grow: 3,
    sortKey: (row) => (isFunction(row) ? nameOf(context, row) : row.path),
    cell: (row) =>
      isFunction(row) ? (
        <FunctionName context={context} fn={row} />
      ) : (
        <>
          <Twisty depth={0} open={isOpen(row)} />
          <span class="name" title={row.path}>
            {baseName(row.path) || "(unknown)"}
          </span>
          <span class="badge">{count(row.members.length)}</span>
        </>
      ),
  };
  return [
    ...costColumns<Row>(context, "Self", (row) => (isFunction(row) ? costPair(lens, "self", row) : row.self)),
    ...costColumns<Row>(
      context,
      "Incl.",
      (row) => (isFunction(row) ? costPair(lens, "inclusive", row) : undefined),
      { markOf: (row) => inclusiveMark(isFunction(row) ? row : -1) },
    ).map((column, side) => ({ ...column, spare: side ? 4 : undefined })),
    ...callColumns<Row>(
      context,
      (row) => (isFunction(row) ? callPair(lens, row) : undefined),
      (row) => (isFunction(row) ? row : -1),
    ),
    name,
    ...(lens.kind === "beside" ? [] : [locationColumn<Row>(context, (row) => (isFunction(row) ? row : -1))]),
  ];
}

export function FunctionTable({ context, fn, grouping }: ViewProps & { grouping: string }) {
  const [query, setQuery] = useState("");
  const [chosenOrder, setOrder] = useState<Order>();
  // A search opens every group, so this holds the groups that differ from the default.
  const [flipped, setFlipped] = useState<ReadonlySet<string>>(new Set());
  const searching = query.trim() !== "";

  const sortable = useMemo(() => columnsFor(context, () => false), [context]);
  const order = useMemo(() => {
    const valid = sortable.some(({ title }) => title === chosenOrder?.title);
    return valid && chosenOrder ? chosenOrder : { title: sortable[0]?.title ?? "", descending: true };
  }, [sortable, chosenOrder]);
  const sorted = useMemo(
    () => sortRows<number>(functionsIn(context), sortable, order),
    [context, sortable, order],
  );
  const matching = useMemo(() => {
    if (!query) return sorted;
    const matches = matcher(query);
    const { functions, files } = context;
    const inFile = files.paths.map((path) => matches(baseName(path)));
    return sorted.filter((id) => inFile[functions.files[id] ?? 0] || matches(spellings(nameOf(context, id))));
  }, [context, sorted, query]);
  const groups = useMemo(
    () => (grouping ? groupsOf(context, matching, grouping) : []),
    [context, matching, grouping],
  );
  const isOpen = useMemo(() => (group: Group) => flipped.has(group.path) !== searching, [flipped, searching]);
  const rows = useMemo<Row[]>(
    () =>
      grouping ? groups.flatMap((group) => (isOpen(group) ? [group, ...group.members] : [group])) : matching,
    [grouping, groups, matching, isOpen],
  );
  const [lastGroup, setLastGroup] = useState<{ path: string; fn: number }>();
  const expand = (group: Group, open: boolean) => {
    setFlipped(withMember(flipped, group.path, open !== searching));
    setLastGroup({ path: group.path, fn });
  };
  // The table keeps its current row in sight, which must not pull it away from a group that was just opened.
  const anchor = lastGroup?.fn === fn ? groups.find(({ path }) => path === lastGroup.path) : undefined;
  const position = rows.indexOf(anchor ?? fn);

  return (
    <>
      <div class="bar">
        <Search
          label="Search functions"
          value={query}
          onChange={(text) => {
            setQuery(text);
            setFlipped(new Set());
            setLastGroup(undefined);
          }}
        />
        <Choice
          label="Group by"
          options={GROUPINGS}
          value={grouping}
          onChange={(group) => navigate({ group: group || undefined })}
        />
        <output class="muted">{plural(matching.length, "function")}</output>
      </div>
      <Table<Row>
        label="Functions"
        rows={rows}
        columns={columnsFor(context, isOpen)}
        empty="No function matches."
        current={
          position >= 0
            ? position
            : rows.findIndex((row) => typeof row !== "number" && row.members.includes(fn))
        }
        order={order}
        onOrder={setOrder}
        onChoose={(row) =>
          typeof row === "number"
            ? select(context, row, row === fn ? "pin" : "push")
            : expand(row, !isOpen(row))
        }
        onStep={(row) => typeof row === "number" && select(context, row, "key")}
        onExpand={(row, open) => typeof row !== "number" && expand(row, open)}
        rowClass={(row) => (typeof row === "number" ? "" : "group")}
      />
    </>
  );
}
