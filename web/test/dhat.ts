import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { eventually, figure, openTab, pageTest, report, rowsOf, shows, withPage } from "./harness";

const VALGRINDS_VIEWER = "/usr/libexec/valgrind/dh_view.html";

pageTest("DHAT's page opens on wasteful sites, and shows their offsets", ["waste.dhat"], async (page) => {
  const names = async (list: string) => (await rowsOf(page, list)).map((row) => row.name);
  await eventually(async () => assert.deepEqual(await names("Short-lived"), ["first"]));
  await openTab(page, "Never read (1)");
  await eventually(async () => assert.deepEqual(await names("Never read"), ["second"]));
  await openTab(page, "Mostly untouched (1)");
  await shows(page.getByLabel("Accesses by offset"), /^0–15never16–2310024–255never$/);
  await shows(page.locator(".excerpt .marked"), /SITE\(third\)/);
  const [row] = await rowsOf(page, "Mostly untouched");
  assert.equal(figure(row?.Untouched), 24800);
  assert.ok(report("waste.dhat").includes(row?.Untouched ?? "?"));
  await page.goBack();
  await shows(page.locator("article"), /Written5,000 bytes/);
});

pageTest("a profile of copies has only its sites", ["copies.dhat"], async (page) => {
  await shows(page.getByLabel("Lists"), /^All sites \(\d+\)$/);
  await shows(page.locator("article"), /Copied at/);
});

test("Valgrind's own viewer opens both", { skip: !existsSync(VALGRINDS_VIEWER) }, () =>
  withPage(async (page) => {
    await page.goto(`file://${VALGRINDS_VIEWER}`);
    await page.locator("input[type=file]").setInputFiles("waste.dhat");
    await shows(page.locator("body"), /Total: +42,600 bytes[\s\S]*third \(known\.c/);
    await page.locator("input[type=file]").setInputFiles("copies.dhat");
    await shows(page.locator("body"), /Copied at[\s\S]*waste \(known\.c/);
  }),
);
