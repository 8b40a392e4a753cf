import assert from "node:assert/strict";
import { choose, eventually, figure, figuresOf, grid, openTab, pageTest, rowsOf, shows } from "./harness";

pageTest("mylna's own profile has inlined functions in every view", ["own.out"], async (page) => {
  const cross = figuresOf("own.out").functions.find(({ name }) => name.startsWith("geometry::cross"));
  await page.keyboard.press("%");
  await choose(page, "geometry::cross");
  const [row] = await rowsOf(page, "Functions");
  assert.match(row?.Function ?? "", /inlined$/);
  assert.deepEqual([figure(row?.Self), figure(row?.Calls)], [cross?.self.Ir, cross?.calls]);
  assert.match(row?.Calls ?? "", /^≈/);
  await shows(page.locator(".selection"), /called ≈/);
  await shows(grid(page, "Callers"), /≈[\d,]+≈[\d,]+geometry::area/);
  await openTab(page, "Call graph");
  await shows(page.locator(".node.chosen.inlined"), /geometry::cross/);
  await openTab(page, "Flame graph");
  assert.match((await page.locator(".flame .chosen.inlined").getAttribute("title")) ?? "", /\n≈/);
  await openTab(page, "Source");
  await shows(grid(page, "Source").locator("[aria-selected=true]"), /inline double cross/);
  await openTab(page, "Disassembly");
  await shows(grid(page, "Disassembly"), /mulsd|mulpd/);
  const code = await rowsOf(page, "Disassembly");
  assert.equal(
    code.reduce((sum, each) => sum + figure(each.Cost), 0),
    cross?.self.Ir,
  );
});

pageTest("mylna and Valgrind count the hot function alike", ["old.out", "own.out"], async (page) => {
  await page.keyboard.press("%");
  await choose(page, "geometry::area");
  await eventually(async () => {
    const rows = await rowsOf(page, "Functions");
    assert.deepEqual(
      rows.map((row) => row["Δ Self"]),
      ["0"],
    );
  });
});
