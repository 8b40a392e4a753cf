import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { pageOf, report, shows, visit } from "./harness";

const ERRORS = 7;
const LEAKS = 2;

function check(checker: string, argument: string, ...options: string[]): string {
  return spawnSync(checker, ["--leak-check=full", ...options, "./helpers", argument], { encoding: "utf8" })
    .stderr;
}

test("both checkers' findings merge, and each suppression hides just its own in every process", () => {
  const kinds = "--show-leak-kinds=definite";
  check("valgrind", "one", kinds, "--xml=yes", "--xml-file=theirs.xml");
  check("mylna", "two", kinds, "--xml=yes", "--xml-file=ours.xml", "--json-file=ours.json");
  for (const ours of ["ours.xml", "ours.json"]) {
    const text = report("theirs.xml", ours);
    assert.match(text, new RegExp(`${ERRORS} distinct errors and ${LEAKS} distinct leaks`));
    assert.doesNotMatch(text, /in 1 process/);
  }
  return visit(pageOf("theirs.xml", "ours.xml"), async (page) => {
    await shows(page.locator(".stack [aria-pressed=true]").first(), /core::fourth/);
    const entries: string[] = [];
    for (let finding = 0; finding < ERRORS + LEAKS; finding++) {
      await page.goto(`${page.url().split("#")[0]}#finding=${finding}`);
      await page.reload();
      const entry = (await page.locator(".suppression pre").textContent()) ?? "";
      entries.push(entry);
      writeFileSync("one.supp", entry);
      for (const argument of finding === 0 ? ["one", "two"] : ["one"]) {
        const log = check("mylna", argument, "--suppressions=one.supp");
        assert.match(log, new RegExp(`from ${ERRORS + LEAKS - 1} contexts \\(suppressed: 1 from 1`), entry);
      }
    }
    // Valgrind takes a second for each run, so it gets the entries in two halves.
    for (const [half, argument] of ["one", "two"].entries()) {
      const some = entries.filter((_, i) => i % 2 === half);
      writeFileSync("some.supp", some.join(""));
      const left = entries.length - some.length;
      assert.match(
        check("valgrind", argument, "--suppressions=some.supp"),
        new RegExp(`SUMMARY: ${left} errors`),
      );
    }
  });
});
