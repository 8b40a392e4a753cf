import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import {
  choose,
  eventually,
  figure,
  figuresOf,
  grid,
  openTab,
  pageTest,
  report,
  rowsOf,
  shows,
} from "./harness";

/** The table's top rows must be those of the report with the same choices. */
function agreesWithReport(page: Page, event: string, ...args: string[]): Promise<void> {
  const wanted = figuresOf(`--sort=${event}`, ...args).functions.slice(0, 6);
  return eventually(async () => {
    const rows = await rowsOf(page, "Functions");
    for (const { name, self, inclusive, calls } of wanted) {
      const row = rows.find((each) => each.name === name);
      assert.deepEqual(
        [row?.Self, row?.["Incl."], row?.Calls].map(figure),
        [self[event], inclusive[event], calls],
        name,
      );
    }
  });
}

pageTest("the function table has the text report's figures", ["old.out"], async (page) => {
  const [top] = await rowsOf(page, "Functions");
  assert.match(report("old.out", "--show=Ir"), new RegExp(`${top?.Self} .* ${top?.Calls} +geometry::area`));
  await page.getByLabel("Percent").uncheck();
  await agreesWithReport(page, "Ir", "old.out");
  await shows(grid(page, "Functions"), /\[dynamic loader\]/);
  await page.getByLabel("Fold the loader").click();
  await shows(grid(page, "Functions"), /do_lookup_x/);
  await agreesWithReport(page, "Ir", "--unfold-loader", "old.out");
  await openTab(page, "Source");
  await shows(grid(page, "Source"), /sum \+= cross/);
  await choose(page, "main");
  await shows(grid(page, "Source"), /_dl_runtime_resolve/);
  await page.getByLabel("Search functions").fill("");
  await page.getByLabel("Event").selectOption("Bc");
  await grid(page, "Functions").press("Home");
  await agreesWithReport(page, "Bc", "--unfold-loader", "old.out");
});

pageTest("a thread can be chosen", ["threads.out", "threads.out-01", "threads.out-02"], async (page) => {
  const files = ["threads.out-01", "threads.out-02"];
  await page.keyboard.press("%");
  await agreesWithReport(page, "Ir", ...files);
  await page.getByLabel("Thread").selectOption("thread 2");
  await agreesWithReport(page, "Ir", "--thread=2", ...files);
  assert.equal((await rowsOf(page, "Functions"))[0]?.name, "fibonacci(int)");
});

pageTest("the table sorts, searches and groups", ["old.out"], async (page) => {
  const table = grid(page, "Functions");
  await table.getByRole("button", { name: "Calls" }).click();
  await eventually(async () => assert.equal((await rowsOf(page, "Functions"))[0]?.name, "fibonacci(int)"));
  await page.getByLabel("Search functions").fill("SCEND");
  await eventually(async () => {
    const names = (await rowsOf(page, "Functions")).map((row) => row.Function);
    assert.deepEqual(
      names.map((name) => name?.replace(/\d+$/, "")),
      ["descend(int)cycle ", "ascend(int)cycle "],
    );
  });
  await page.getByLabel("Search functions").fill("");
  await page.getByLabel("Group by").selectOption("object");
  await shows(table.locator(".group").first(), /shapes/);
  const shares = (await rowsOf(page, "Functions")).map((row) => figure(row.Self));
  assert.ok(Math.abs(shares.reduce((a, b) => a + b) - 100) < 0.1);
  await table.locator(".group").first().click();
  await shows(table, /geometry::spiral/);
});

pageTest("callers and callees lead on, and the back button and links work", ["old.out"], async (page) => {
  const { functions, calls } = figuresOf("old.out");
  await page.keyboard.press("%");
  await choose(page, "main");
  const wanted = calls.filter(({ caller }) => functions[caller]?.name === "main");
  await eventually(async () => {
    const rows = (await rowsOf(page, "Callees")).map((row) => [
      row.name,
      figure(row.Cost),
      figure(row.Calls),
    ]);
    assert.deepEqual(
      rows.sort(),
      wanted.map((call) => [functions[call.callee]?.name, call.inclusive.Ir, call.calls]).sort(),
    );
  });
  await grid(page, "Callees").getByText("measure(…)").click();
  await shows(page.locator(".full-name"), /^measure\(std::map<std::__cxx11::basic_string/);
  await shows(grid(page, "Callers"), /main/);
  await page.reload();
  await shows(page.locator(".selection h2"), /^measure/);
  await page.goBack();
  await shows(page.locator(".selection h2"), /^main$/);
  await page.goto(page.url().replace("fn=main", "fn=absent"));
  await shows(page.locator(".notice"), /no function absent/);
});

pageTest("the call graph and the flame graph follow and move the selection", ["old.out"], async (page) => {
  await choose(page, "fill");
  await openTab(page, "Call graph");
  await shows(page.locator(".node.chosen"), /fill\(…\)\d+\.\d\d%/);
  await shows(page.locator(".edge", { hasText: "200×" }).first(), /\d+\.\d\d%200×/);
  await page.locator(".node", { hasText: "geometry::spiral" }).click();
  await shows(page.locator(".selection h2"), /geometry::spiral/);

  await openTab(page, "Flame graph");
  await page.getByText("Estimated from call edges").waitFor();
  const width = async (selector: string) => (await page.locator(selector).first().boundingBox())?.width ?? 0;
  const share = async () => (100 * (await width(".flame .chosen"))) / (await width(".flame button"));
  await page.getByLabel("Search functions").fill("geometry::spiral");
  await eventually(async () =>
    assert.ok(Math.abs((await share()) - figure((await rowsOf(page, "Functions"))[0]?.["Incl."])) < 0.5),
  );
  await page.locator('.flame [title^="fill("]').click();
  await shows(page.locator(".selection h2"), /^fill/);
  await eventually(async () => assert.equal(await share(), 100));
  await page.keyboard.press("Escape");
  await page.locator('.flame [title^="measure("]').waitFor();
  await page.getByLabel("Show").selectOption("selection");
  await shows(page.locator(".flame button").first(), /^fill/);
});

pageTest("source and disassembly have costs and jumps", ["old.out"], async (page) => {
  const { functions, lines } = figuresOf("old.out");
  await page.keyboard.press("%");
  await openTab(page, "Source");
  await shows(grid(page, "Source"), /sum \+= cross.*<\/script><img src="x"/);
  const source = await rowsOf(page, "Source");
  const wanted = lines.filter((line) => line.function === 0 && line.file?.endsWith("shapes.cpp"));
  assert.ok(wanted.length >= 3);
  for (const { line, self } of wanted)
    assert.equal(figure(source.find((row) => row.Line === String(line))?.Cost), self.Ir);

  await openTab(page, "Disassembly");
  await shows(grid(page, "Disassembly"), /mulsd|mulpd/);
  await page.setViewportSize({ width: 1366, height: 2000 });
  await eventually(async () => {
    const code = await rowsOf(page, "Disassembly");
    assert.equal(
      code.reduce((sum, row) => sum + figure(row.Cost), 0),
      functions[0]?.self.Ir,
    );
    assert.ok(
      code.some((row) => /^j/.test(row.Instruction ?? "") && /^[\d,]+ of [\d,]+$/.test(row.Jumped ?? "")),
    );
  });
  assert.ok((await page.locator(".gutter .backward").count()) > 3);
});

pageTest("the keyboard reaches everything, in either theme", ["old.out"], async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("geometry::");
  await shows(page.locator(".pane output"), /^\d\d? functions/);
  await page.keyboard.press("Enter");
  await page.keyboard.press("ArrowDown");
  await shows(page.locator(".selection h2"), /geometry::spiral/);
  await page.keyboard.press("4");
  await shows(grid(page, "Source"), /polygon\.push_back/);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), "rgb(255, 255, 255)");
  await page.keyboard.press("t");
  await eventually(async () => assert.notEqual(await background(), "rgb(255, 255, 255)"));
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});
