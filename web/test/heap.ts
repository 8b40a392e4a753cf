import assert from "node:assert/strict";
import { eventually, figure, grid, pageTest, report, rowsOf, shows } from "./harness";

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
