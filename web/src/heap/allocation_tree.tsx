import { useMemo, useState } from "preact/hooks";
import type { FileTable, Heap, HeapNode } from "../data/format";
import { framePlace } from "../data/sources";
import { count, percent } from "../text/numbers";
import { Meter, Name, Swatch, Twisty, withMember } from "../ui/cells";
import { Excerpt } from "../ui/code";
import { Split } from "../ui/split";
import { type Column, Table } from "../ui/table";
import { siteColour } from "./timeline";

interface Props {
  heap: Heap;
  files: FileTable;
  nodes: HeapNode[];
  total: number;
  /** The one to open on, as a position in `heap.sites`. */
  site: number;
}

const NO_NODE: HeapNode = [-1, -1, 0];

/** Opens the way down to each site, so that the user's own code shows, not only the allocator's. */
function waysToSites(nodes: HeapNode[], sites: number[]): Set<number> {
  const open = new Set<number>();
  const path: number[] = [];
  for (const [node, [depth, frame]] of nodes.entries()) {
    path.length = depth;
    const belowSite = path.some((outer) => sites.includes(nodes[outer]?.[1] ?? -1));
    if (sites.includes(frame) && !belowSite) for (const outer of path) open.add(outer);
    path.push(node);
  }
  return open;
}

function visibleNodes(nodes: HeapNode[], open: ReadonlySet<number>): number[] {
  const visible: number[] = [];
  let closedDepth = Infinity;
  for (const [node, [depth]] of nodes.entries()) {
    if (depth > closedDepth) continue;
    closedDepth = open.has(node) ? Infinity : depth;
    visible.push(node);
  }
  return visible;
}

export function AllocationTree({ heap, files, nodes, total, site: first }: Props) {
  const [open, setOpen] = useState<ReadonlySet<number>>(() => waysToSites(nodes, heap.sites));
  const [chosen, setChosen] = useState(() => {
    const own = visibleNodes(nodes, open).filter((node) => nodes[node]?.[1] === heap.sites[first]);
    return own.sort((a, b) => (nodes[b]?.[2] ?? 0) - (nodes[a]?.[2] ?? 0))[0] ?? 0;
  });
  const rows = useMemo(() => visibleNodes(nodes, open), [nodes, open]);
  const at = (node: number) => nodes[node] ?? NO_NODE;
  const frameOf = (node: number) => heap.frames[at(node)[1]];
  const expand = (node: number, wanted: boolean) => {
    setOpen(withMember(open, node, wanted));
    setChosen(node);
  };
  const columns: Column<number>[] = [
    { title: "Bytes", width: 104, numeric: true, cell: (node) => count(at(node)[2]) },
    {
      title: "Share",
      width: 76,
      numeric: true,
      cell: (node) => <Meter share={at(node)[2] / total}>{percent(at(node)[2], total)}</Meter>,
    },
    {
      title: "Allocated by, then called from",
      width: 220,
      grow: 3,
      cell: (node) => {
        const [depth, frame] = at(node);
        const site = heap.sites.indexOf(frame);
        const isOpen = at(node + 1)[0] > depth ? open.has(node) : undefined;
        return (
          <>
            <Twisty depth={depth} open={isOpen} onClick={() => expand(node, !isOpen)} />
            {site >= 0 && <Swatch colour={siteColour(site)} />}
            <Name name={frameOf(node)?.name ?? ""} />
          </>
        );
      },
    },
    {
      title: "Location",
      width: 110,
      spare: 1,
      grow: 1,
      cell: (node) => {
        const frame = frameOf(node);
        return frame && <span class="name muted">{framePlace(files, frame)}</span>;
      },
    },
  ];
  const frame = frameOf(chosen);
  return (
    <Split share={60}>
      <Table
        label="Allocation tree"
        rows={rows}
        columns={columns}
        empty="Nothing is allocated at this moment."
        current={rows.indexOf(chosen)}
        onChoose={setChosen}
        onStep={setChosen}
        onExpand={expand}
      />
      <div class="scroll">
        {frame && <p class="full-name">{frame.name}</p>}
        {frame && <Excerpt files={files} frame={frame} context={6} />}
      </div>
    </Split>
  );
}
