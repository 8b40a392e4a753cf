import { useCallback, useMemo, useState } from "preact/hooks";
import { load } from "../data/chunks";
import type { Chunk, FileTable, Finding, Findings } from "../data/format";
import { framePlace } from "../data/sources";
import { navigate, type Route, type Step } from "../route";
import { matcher, spellings } from "../text/names";
import { count, plural } from "../text/numbers";
import { Meter, Name, Twisty, withMember } from "../ui/cells";
import { Choice, Notice, type Option, Popover, Search, Tabs } from "../ui/controls";
import { useLoaded } from "../ui/hooks";
import { Split } from "../ui/split";
import { type Column, Table } from "../ui/table";
import { FindingDetail } from "./finding_detail";
import { type Group, groupedRows, type Row } from "./groups";

interface Props {
  data: Findings;
  files: FileTable;
}

const GROUPINGS: Option[] = [
  ["kind", "kind and origin"],
  ["origin", "origin"],
  ["none", "nothing"],
];

function FrameLabel({ data, files, id }: Props & { id: number | undefined }) {
  const frame = data.frames[id ?? -1];
  if (!frame) return <span class="name">no stack</span>;
  return (
    <>
      <span class="place">{framePlace(files, frame)} </span>
      <Name name={frame.name} />
    </>
  );
}

function searchText({ data, files }: Props, { what, kind, title, stacks }: Finding): string {
  const frames = stacks.flatMap((stack) => stack.frames.flatMap((id) => data.frames[id] ?? []));
  return [
    what,
    kind,
    title,
    ...stacks.map((stack) => stack.title),
    ...frames.map((frame) => `${spellings(frame.name)} ${framePlace(files, frame)}`),
  ].join(" ");
}

function columnsFor(props: Props, leaks: boolean, closed: ReadonlySet<string>): Column<Row>[] {
  const { findings } = props.data;
  const sum = (row: Row, size: (finding: Finding) => number) =>
    (typeof row === "number" ? [row] : row.members).reduce(
      (total, id) => total + size(findings[id] as Finding),
      0,
    );
  const bytes = (finding: Finding) => finding.leak?.bytes ?? 0;
  const largest = findings.reduce((most, finding) => Math.max(most, bytes(finding)), 0);
  const groupCell = ({ key, depth, subject }: Group) => (
    <>
      <Twisty depth={depth} open={!closed.has(key)} />
      {typeof subject === "string" ? (
        <span class="name">{subject}</span>
      ) : (
        <>
          <span>From </span>
          <FrameLabel {...props} id={subject} />
        </>
      )}
    </>
  );
  const findingCell = ({ stacks: [first], what, title }: Finding) => (
    <>
      <Twisty depth={leaks ? 0 : 1} />
      <FrameLabel {...props} id={first?.frames[first.own]} />
      <span class="name muted remark" title={what}>
        {leaks ? title : what}
      </span>
    </>
  );
  const subject: Column<Row> = {
    title: leaks ? "Allocated at" : "Error",
    width: 220,
    grow: 1,
    cell: (row) => (typeof row === "number" ? findingCell(findings[row] as Finding) : groupCell(row)),
  };
  if (!leaks)
    return [
      subject,
      { title: "Times", width: 72, numeric: true, cell: (row) => count(sum(row, (each) => each.count)) },
    ];
  return [
    subject,
    {
      title: "Bytes",
      width: 100,
      numeric: true,
      cell: (row) => <Meter share={sum(row, bytes) / largest}>{count(sum(row, bytes))}</Meter>,
    },
    {
      title: "Blocks",
      width: 68,
      spare: 1,
      numeric: true,
      cell: (row) => count(sum(row, (each) => each.leak?.blocks ?? 0)),
    },
  ];
}

function FindingList({
  data,
  files,
  members,
  leaks,
  chosen,
  grouping,
}: Props & { members: number[]; leaks: boolean; chosen: number; grouping: string }) {
  const [query, setQuery] = useState("");
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => {
    const matches = matcher(query);
    const matching = members.filter(
      (id) => !query || matches(searchText({ data, files }, data.findings[id] as Finding)),
    );
    return groupedRows(data, matching, grouping, closed);
  }, [data, files, members, query, grouping, closed]);
  const choose = (id: number, step?: Step) => navigate({ finding: String(id) }, id === chosen ? "pin" : step);
  const expand = ({ key }: Group, open: boolean) => setClosed(withMember(closed, key, !open));
  return (
    <>
      <div class="bar">
        <Search label="Search stacks" value={query} onChange={setQuery} />
        <Choice label="Group by" options={GROUPINGS} value={grouping} onChange={(by) => navigate({ by })} />
      </div>
      <Table<Row>
        label={leaks ? "Leaks" : "Errors"}
        rows={rows}
        columns={columnsFor({ data, files }, leaks, closed)}
        empty="Nothing matches."
        current={rows.indexOf(chosen)}
        onChoose={(row) => (typeof row === "number" ? choose(row) : expand(row, closed.has(row.key)))}
        onStep={(row) => typeof row === "number" && choose(row, "key")}
        onExpand={(row, open) => typeof row !== "number" && expand(row, open)}
        rowClass={(row) => (typeof row === "number" ? "" : row.depth ? "subgroup" : "group")}
      />
    </>
  );
}

export function FindingsPage({
  chunk,
  files,
  route,
}: {
  chunk: Chunk<Findings>;
  files: FileTable;
  route: Route;
}) {
  const data = useLoaded(useCallback(() => load(chunk), [chunk]));
  const lists = useMemo(() => {
    const ids = (leak: boolean) =>
      data?.findings.flatMap((each, id) => (Boolean(each.leak) === leak ? [id] : [])) ?? [];
    return { errors: ids(false), leaks: ids(true) };
  }, [data]);
  if (!data) return null;
  const chosen = data.findings[Number(route.finding)] ? Number(route.finding) : 0;
  const finding = data.findings[chosen];
  const list = finding?.leak ? "leaks" : "errors";
  const tabs: Option[] = [];
  if (lists.errors.length) tabs.push(["errors", plural(lists.errors.length, "error")]);
  if (lists.leaks.length) tabs.push(["leaks", plural(lists.leaks.length, "leak")]);
  return (
    <>
      <div class="bar toolbar">
        <Tabs
          label="Findings"
          options={tabs}
          value={list}
          onChange={(to) =>
            navigate({ finding: String((to === "leaks" ? lists.leaks : lists.errors)[0]), by: undefined })
          }
        />
        <span class="spacer" />
        <Popover label={plural(data.processes.length, "process", "processes")}>
          <pre>{data.processes.join("\n")}</pre>
        </Popover>
      </div>
      {data.warnings.length > 0 && <pre class="notice warnings">{data.warnings.join("\n")}</pre>}
      {finding ? (
        <Split share={38}>
          <FindingList
            key={list}
            data={data}
            files={files}
            members={lists[list]}
            leaks={list === "leaks"}
            chosen={chosen}
            grouping={route.by ?? (list === "leaks" ? "none" : "kind")}
          />
          <FindingDetail key={chosen} data={data} files={files} finding={finding} />
        </Split>
      ) : (
        <Notice>No errors and no leaks were reported.</Notice>
      )}
    </>
  );
}
