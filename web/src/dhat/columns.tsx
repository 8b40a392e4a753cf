import type { Dhat, DhatSite, FileTable } from "../data/format";
import { framePlace } from "../data/sources";
import { count, percent } from "../text/numbers";
import { Meter, Name } from "../ui/cells";
import type { Column } from "../ui/table";

type Figure = (site: DhatSite) => number;

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

function plain(title: string, figure: Figure, spare?: number, format = count): Column<DhatSite> {
  return { title, width: 96, numeric: true, spare, cell: (site) => format(figure(site)), sortKey: figure };
}

function metered(title: string, figure: Figure, whole: number): Column<DhatSite> {
  const cell = (site: DhatSite) => (
    <Meter share={figure(site) / whole} title={percent(figure(site), whole)}>
      {count(figure(site))}
    </Meter>
  );
  return { title, width: 116, numeric: true, cell, sortKey: figure };
}

/** The first is the one that the list comes sorted by. */
function figuresOf(dhat: Dhat, list: string): Column<DhatSite>[] {
  const bytes = metered(capitalised(dhat.bytesWord), (site) => site.bytes, dhat.total.bytes);
  const blocks = metered(capitalised(dhat.blocksWord), (site) => site.blocks, dhat.total.blocks);
  const size = plain("Mean size", (site) => site.bytes / site.blocks, 4);
  const lifetime = plain("Lifetime", (site) => site.lifetime, 3);
  const perByte = (title: string, figure: Figure, spare: number) =>
    plain(
      title,
      (site) => figure(site) / site.bytes || 0,
      spare,
      (value) => value.toFixed(2),
    );
  if (list === "short-lived") return [blocks, size, lifetime];
  if (list === "never-read") return [bytes, blocks, plain("Written", (site) => site.written, 3)];
  if (list === "mostly-untouched")
    return [metered("Untouched", (site) => site.untouched, dhat.total.bytes), bytes, size];
  return [
    bytes,
    blocks,
    ...(dhat.hasLifetimes ? [plain("At peak", (site) => site.peak, 5), lifetime] : [size]),
    ...(dhat.hasAccesses
      ? [perByte("Reads/byte", (site) => site.read, 2), perByte("Writes/byte", (site) => site.written, 1)]
      : []),
  ];
}

export function columnsOf(dhat: Dhat, files: FileTable, list: string): Column<DhatSite>[] {
  const frameOf = (site: DhatSite, position = -1) => dhat.frames[site.frames[position] ?? -1];
  const cell = (site: DhatSite) => {
    const own = frameOf(site, site.own);
    const caller = frameOf(site, site.caller);
    return (
      own && (
        <>
          <Name name={own.name} />
          <span class="name muted remark">
            {framePlace(files, own)}
            {caller && ` from ${framePlace(files, caller)}`}
          </span>
        </>
      )
    );
  };
  const sortKey = (site: DhatSite) => frameOf(site, site.own)?.name ?? "";
  return [...figuresOf(dhat, list), { title: "Site", width: 260, grow: 1, cell, sortKey }];
}
