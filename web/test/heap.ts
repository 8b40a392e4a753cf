import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { bandsOf } from "../src/heap/bands";
import { eventually, figure, grid, pageOf, pageTest, report, rowsOf, shows, visit } from "./harness";

pageTest(
  "the heap opens at its peak, and a click shows another moment's tree",
  ["heap.out"],
  async (page) => {
    const snapshot = page.getByLabel("Snapshot");
    const inUse = async () => (await snapshot.locator("b").textContent()) ?? "";
    await shows(snapshot, /\(peak\)/);
    const peak = await inUse();
    const text = report("heap.out");
    assert.ok(text.includes(peak));
    await shows(page.getByLabel("Sites").locator("li").first(), /geometry::spiral\(int\)shapes\.cpp:32/);
    await shows(page.locator(".excerpt .marked"), /polygon\.push_back/);
    const site = (await rowsOf(page, "Allocation tree")).find((row) => row.name === "geometry::spiral(int)");
    assert.match(text, new RegExp(`${site?.Bytes} .*geometry::spiral`));
    assert.ok((await page.locator(".band").count()) >= 3);

    await page.getByLabel("Heap over time").click({ position: { x: 300, y: 100 } });
    await eventually(async () => {
      const bytes = figure(await inUse());
      const largest = figure((await rowsOf(page, "Allocation tree"))[0]?.Bytes);
      assert.ok(bytes < figure(peak) / 2 && largest <= bytes && largest > bytes / 2);
    });
    await grid(page, "Allocation tree").locator("[aria-selected=true]").getByLabel("Expand").click();
    await shows(grid(page, "Allocation tree"), /geometry::spiral\(int\)shapes\.cpp:32[\d,.%]+fill/);
    await page.goBack();
    await shows(snapshot, /\(peak\)/);
  },
);

test("no site is painted before it has run", () => {
  const moment = (heap: number, bySite?: number[]) => ({ time: 0, heap, extra: 0, stacks: 0, bySite });
  const snapshots = [
    moment(5),
    moment(10, [10, 0]),
    moment(30),
    moment(4),
    moment(100),
    moment(100, [4, 96]),
  ];
  assert.deepEqual(
    bandsOf({ snapshots, sites: [0, 1] }).map(({ tops }) => tops),
    [
      [0, 0],
      [10, 10],
      [10, 10],
      [4, 4],
      [4, 100],
      [4, 100],
    ],
  );
});

test("one allocation is a step, the heap opens on its largest site, and the legend selects", () => {
  const snapshot = (number: number, time: number, heap: number, kind: string, tree = "") =>
    `snapshot=${number}\ntime=${time}\nmem_heap_B=${heap}\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=${kind}\n${tree}`;
  const early = "n1: 100 (heap)\n n0: 100 0x9: early (a.c:9)\n";
  const peak =
    "n2: 1000 (heap)\n n2: 600 0x1: strdup (strdup.c:42)\n  n0: 350 0x2: names (a.c:2)\n" +
    "  n0: 250 0x3: keys (a.c:3)\n n0: 400 0x4: table (a.c:4)\n";
  const snapshots = [
    snapshot(0, 0, 100, "detailed", early),
    snapshot(1, 50, 200, "empty"),
    snapshot(2, 90, 1000, "peak", peak),
  ];
  writeFileSync("step.heap", `desc: (none)\ncmd: a\ntime_unit: i\n${snapshots.join("")}`);
  return visit(pageOf("step.heap"), async (page) => {
    const chosen = grid(page, "Allocation tree").locator("[aria-selected=true]");
    await shows(chosen, /table/);
    for (const band of await page.locator(".band").all())
      assert.doesNotMatch((await band.getAttribute("d")) ?? "L", /L/);
    await shows(page.getByLabel("Sites"), /estimated/);
    await page.getByLabel("Sites").getByText("keys").click();
    await shows(chosen, /keys/);
    await page.getByLabel("Sites").getByText("early").click();
    await shows(chosen, /early/);
    await page.goBack();
    await shows(chosen, /keys/);
  });
});
