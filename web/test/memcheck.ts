import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { eventually, grid, openTab, pageTest, report, rowsOf, shows } from "./harness";

const SHARDS = ["first.xml", "second.xml"];

pageTest("reports merge, and each stack stands beside its source", SHARDS, async (page) => {
  assert.match(report(...SHARDS), /Seen 6 times in 2 processes.*4 distinct errors and 3 distinct leaks/s);
  await openTab(page, "4 errors");
  assert.equal((await rowsOf(page, "Errors")).find((row) => row.Error === "Invalid reads")?.Times, "6");
  await grid(page, "Errors").getByText("headroom").click();
  await eventually(async () => {
    const marked = await page.locator(".marked .comment").allTextContents();
    assert.deepEqual(marked, ["// the stale read", "// the free", "// the allocation"]);
  });
  await page.locator(".stack").first().getByRole("button", { name: "main" }).click();
  await shows(page.locator(".marked").first(), /account->headroom\(\)/);

  await page.getByLabel("Group by").selectOption("origin");
  await shows(grid(page, "Errors").locator(".group").first(), /From faults\.cpp:24 store::open_account.*10$/);
  await openTab(page, "3 leaks");
  await eventually(async () =>
    assert.deepEqual(
      (await rowsOf(page, "Leaks")).map((row) => row.Bytes),
      ["8,000", "48", "16"],
    ),
  );
});

pageTest("the suppressions to copy silence Valgrind", SHARDS, async (page) => {
  const suppressions: string[] = [];
  for (let finding = 0; finding < 7; finding++) {
    await page.goto(`${page.url().split("#")[0]}#finding=${finding}`);
    await page.reload();
    // The confirmation lasts only a moment.
    const button = page.getByRole("button", { name: /^Cop(y|ied)$/ });
    await eventually(async () => {
      await button.click();
      assert.equal(await button.textContent(), "Copied");
    });
    suppressions.push(await page.evaluate(() => navigator.clipboard.readText()));
  }
  writeFileSync("copied.supp", suppressions.join(""));
  const options = ["--leak-check=full", "--suppressions=copied.supp"];
  const { stderr } = spawnSync("valgrind", [...options, "./faults", "more"], { encoding: "utf8" });
  assert.match(stderr, /ERROR SUMMARY: 0 errors from 0 contexts \(suppressed: 9 from/);
});
