import { useCallback, useMemo, useState } from "preact/hooks";
import { load } from "../data/chunks";
import type { Dhat, DhatList, DhatSite, FileTable, Manifest } from "../data/format";
import { navigate, type Route, type Step } from "../route";
import { count } from "../text/numbers";
import { Choice, Facts, Notice, Popover, Tabs } from "../ui/controls";
import { useLoaded } from "../ui/hooks";
import { Split } from "../ui/split";
import { type Order, sortRows, Table } from "../ui/table";
import { columnsOf } from "./columns";
import { SiteDetail } from "./site_detail";

interface Props {
  files: FileTable;
  route: Route;
}

function Sites({ dhat, list, files, route }: Props & { dhat: Dhat; list: DhatList }) {
  const columns = useMemo(() => columnsOf(dhat, files, list.key), [dhat, files, list]);
  const [order, setOrder] = useState<Order>({ title: columns[0]?.title ?? "", descending: true });
  const rows = useMemo(() => sortRows(list.sites, columns, order), [list, columns, order]);
  const site = list.sites[Number(route.row)] ?? list.sites[0];
  const choose = (to: DhatSite, step?: Step) => navigate({ row: String(list.sites.indexOf(to)) }, step);
  return (
    <Split share={55}>
      <div class="pane filling">
        {list.meaning && <Notice>{list.meaning}</Notice>}
        {list.siteCount > rows.length && <Notice>These are the {count(rows.length)} largest.</Notice>}
        <Table
          label={list.title}
          rows={rows}
          columns={columns}
          empty={list.meaning ? "None that makes up 1% of the heap." : "Nothing was recorded."}
          current={site && rows.indexOf(site)}
          order={order}
          onOrder={setOrder}
          onChoose={choose}
          onStep={(to) => choose(to, "key")}
        />
      </div>
      {site && <SiteDetail key={list.sites.indexOf(site)} dhat={dhat} files={files} site={site} />}
    </Split>
  );
}

export function DhatPage({ dhats, files, route }: Props & { dhats: Manifest["dhats"] }) {
  const entry = dhats[Number(route.dhat)] ?? dhats[0];
  const loaded = useLoaded(
    useCallback(async () => entry && { label: entry.label, dhat: await load(entry.data) }, [entry]),
  );
  if (!loaded || !entry) return null;
  const { dhat } = loaded;
  const { lists, total } = dhat;
  const list =
    lists.find(({ key }) => key === route.list) ?? lists.find(({ sites }) => sites.length) ?? lists.at(-1);
  if (!list) return null;
  return (
    <>
      <div class="bar toolbar">
        <Choice
          label="Profile"
          options={dhats.map(({ label }, i) => [String(i), label])}
          value={String(dhats.indexOf(entry))}
          onChange={(to) => navigate({ dhat: to, list: undefined, row: undefined })}
        />
        <Tabs
          label="Lists"
          options={lists.map(({ key, title, siteCount }) => [key, `${title} (${count(siteCount)})`])}
          value={list.key}
          onChange={(to) => navigate({ list: to, row: undefined })}
        />
        <output aria-label="Totals">
          <b>{count(total.bytes)}</b> {dhat.bytesWord} in {count(total.blocks)} {dhat.blocksWord}
          {dhat.hasLifetimes && <span class="muted">, {count(total.peak)} at the peak</span>}
        </output>
        <Popover label="Details">
          <Facts facts={dhat.facts} />
        </Popover>
      </div>
      <Sites key={`${loaded.label} ${list.key}`} dhat={dhat} list={list} files={files} route={route} />
    </>
  );
}
