import assert from "node:assert/strict";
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

pageTest("two profiles give a difference in every view", ["old.out", "new.out"], async (page) => {
  const [before = 0, now = 0] = ["old.out", "new.out"].map((file) => figuresOf(file).functions[0]?.self.Ir);
  await page.keyboard.press("%");
  await shows(page.locator(".selection"), /self \+[\d,]+ *inclusive/);
  const [top] = await rowsOf(page, "Functions");
  assert.deepEqual([figure(top?.["Δ Self"]), top?.["Δ Calls"]], [now - before, "+2,000"]);
  assert.ok(report("--diff", "old.out", "new.out").includes(top?.["Δ Self"] ?? "absent"));
  await shows(grid(page, "Callers"), /\+2,000measure/);
  await openTab(page, "Call graph");
  await shows(page.locator(".node.chosen.worse"), /geometry::area/);
  await openTab(page, "Flame graph");
  assert.match((await page.locator(".flame .chosen").getAttribute("title")) ?? "", /new: .*\nold: /);
  for (const view of ["Source", "Disassembly"]) {
    await openTab(page, view);
    await shows(grid(page, view).locator("[aria-selected=true] .worse"), /^\+[\d,]+$/);
  }
  await page.getByLabel("Profile", { exact: true }).selectOption({ label: "Sum" });
  await eventually(async () =>
    assert.equal(figure((await rowsOf(page, "Functions"))[0]?.Self), now + before),
  );
});

pageTest("samples have an exact flame graph and inlined functions", ["samples.pb.gz"], async (page) => {
  const [top] = await rowsOf(page, "Functions");
  assert.deepEqual([top?.Function, top?.Self, top?.Calls], ["geometry::crossinlined", "50.00%", undefined]);
  await openTab(page, "Flame graph");
  const shares = async (name: string) => {
    const boxes = await page.locator(`.flame [title^="${name}"]`).all();
    return Promise.all(
      boxes.map(async (box) => /\(([\d.]+%)\)$/.exec((await box.getAttribute("title")) ?? "")?.[1]),
    );
  };
  await eventually(async () => assert.deepEqual(await shares("geometry::cross"), ["50.00%"]));
  assert.deepEqual(await shares("fibonacci"), ["20.00%", "20.00%", "20.00%"]);
  assert.equal(await page.getByText("Estimated").count(), 0);
  await page.getByLabel("Inlined functions").click();
  await eventually(async () => assert.equal((await rowsOf(page, "Functions"))[0]?.Self, "80.00%"));
  await page.getByLabel("Thread").selectOption("thread 101 (worker)");
  await eventually(async () =>
    assert.deepEqual(await shares("fibonacci"), ["100.00%", "100.00%", "100.00%"]),
  );
});

pageTest("samples stand beside counts", ["samples.pb.gz", "old.out"], async (page) => {
  assert.equal((await rowsOf(page, "Functions"))[0]?.["Self cpu"], "80.00%");
  await choose(page, "fibonacci");
  const [row] = await rowsOf(page, "Functions");
  const counted = figuresOf("old.out").functions.find(({ name }) => name === "fibonacci(int)");
  assert.deepEqual([row?.["Self cpu"], figure(row?.Calls)], ["20.00%", counted?.calls]);
  await page.keyboard.press("%");
  await openTab(page, "Source");
  await eventually(async () => {
    const line = (await rowsOf(page, "Source")).find((each) => each.Line === "40");
    assert.deepEqual([line?.["Cost cpu"], figure(line?.["Cost Ir"])], ["200 ms", counted?.self.Ir]);
  });
  await openTab(page, "Call graph");
  await shows(page.locator(".node.chosen"), /200 ms \| [\d,]+/);
});
