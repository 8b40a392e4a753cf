// What holds in every view: room for names, marks on inexact figures, and the back button.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { choose, eventually, grid, openTab, pageOf, pageTest, rowsOf, shows, visit } from "./harness";

function scrollsSideways(page: Page): Promise<string[]> {
  const parts = "html, .pane, .table:not([aria-label=Source], [aria-label=Disassembly]), .finding, .legend";
  return page
    .locator(parts)
    .evaluateAll((all) =>
      all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.outerHTML.slice(0, 120)),
    );
}

for (const files of [
  ["old.out", "new.out", "heap.out", "first.xml"],
  ["samples.pb.gz", "old.out"],
]) {
  pageTest(`at 900 pixels nothing scrolls sideways: ${files}`, files, async (page) => {
    await page.setViewportSize({ width: 900, height: 700 });
    await page.keyboard.press("%");
    await choose(page, "std::");
    const sections = files.includes("heap.out") ? ["Heap", "Findings"] : [];
    for (const tab of ["Call graph", "Flame graph", "Source", "Calls", ...sections]) {
      await openTab(page, tab);
      await eventually(async () => assert.deepEqual(await scrollsSideways(page), [], tab));
    }
  });
}

test("a long name is found as it is shown, and keeps its last part when cut", () => {
  const scopes =
    "company::product::component::detail::std::__cxx11::basic_string<char, traits<char> >::Builder";
  writeFileSync("long.out", `events: Ir\nfn=${scopes}::operator()(int, int)\n1 9\nfn=other\n1 1\n`);
  return visit(pageOf("long.out"), async (page) => {
    await page.setViewportSize({ width: 900, height: 700 });
    await page.getByLabel("Search functions").fill("std::basic_string");
    await shows(page.locator(".pane output"), /^1 function/);
    for (const place of [grid(page, "Functions"), page.locator(".selection h2")]) {
      const last = place.locator(".last");
      await shows(last, /^::operator\(\)\(…\)$/);
      await eventually(async () => {
        const [part, whole] = [await last.boundingBox(), await place.boundingBox()];
        assert.ok(part && whole && part.x + part.width <= whole.x + whole.width + 1);
        assert.ok(await last.evaluate((element) => element.scrollWidth <= element.clientWidth));
      });
    }
  });
});

test("a bound is marked wherever it shows", () => {
  const call = (callee: string, cost: number) => `cfn=${callee}\ncalls=1 1\n1 ${cost}\n`;
  for (const [file, self] of [
    ["cycle.out", 10],
    ["cycle2.out", 20],
  ] as const) {
    const cycle = `fn=ping\n1 ${self}\n${call("pong", 25)}fn=pong\n1 5\n${call("ping", 12)}`;
    writeFileSync(file, `events: Ir\nfn=main\n1 1\n${call("ping", self + 5)}${cycle}`);
  }
  return visit(pageOf("cycle.out", "cycle2.out"), async (page) => {
    for (const [profile, mark] of [
      ["Difference", "≈"],
      ["Old: cycle.out", "≤"],
    ]) {
      await page.getByLabel("Profile", { exact: true }).selectOption({ label: profile });
      await openTab(page, "Call graph");
      await shows(page.locator(".selection"), new RegExp(`inclusive ${mark}`));
      await shows(page.locator(".node.chosen text").last(), new RegExp(`^${mark}`));
      await shows(page.locator(".node.chosen title"), /≤/);
      await shows(grid(page, "Functions").locator("[aria-selected=true]"), new RegExp(`${mark}.*ping`));
    }
  });
});

pageTest("Back undoes one step", ["old.out"], async (page) => {
  const heading = page.locator(".selection h2");
  const entries = () => page.evaluate(() => history.length);
  const atFirst = await entries();
  await openTab(page, "Calls");
  await grid(page, "Functions").locator("[aria-selected=true]").click();
  assert.equal(await entries(), atFirst);
  const names = (await rowsOf(page, "Functions")).map((row) => row.name ?? "");
  const isChosen = (row: number) =>
    eventually(async () => assert.equal(await heading.locator(".name").getAttribute("title"), names[row]));
  await grid(page, "Functions").locator(".body > *").nth(1).click();
  await isChosen(1);
  for (const row of [2, 3]) {
    await grid(page, "Functions").press("ArrowDown");
    await isChosen(row);
  }
  await page.getByLabel("Percent").uncheck();
  await page.goBack();
  await shows(page.locator(".selection"), /%/);
  await isChosen(3);
  for (const row of [1, 0]) {
    await page.goBack();
    await isChosen(row);
  }
});
