// Differences between two builds of a program whose source was edited in between.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import type { Page } from "playwright-core";
import {
  type Cells,
  choose,
  eventually,
  figure,
  grid,
  openTab,
  pageOf,
  rowsOf,
  shows,
  visit,
} from "./harness";

const program = (extra: string) => `volatile long sink;
void edited(void) {
  for (int i = 0; i < 1000; ++i) {
${extra}    sink += i;
  }
}
void untouched(void) {
  for (int i = 0; i < 100000; ++i) {
    sink += i;
    sink ^= 5;
  }
}
int main(void) {
  edited();
  untouched();
}
`;
const EXTRA = "    sink *= 3;\n\n";

function profile(cwd: string, source: string, name: string): string {
  mkdirSync(cwd, { recursive: true });
  writeFileSync(`${cwd}/app.c`, source);
  execFileSync(process.env.CXX ?? "g++", ["-x", "c", "-g", "-O0", "app.c", "-o", "app"], { cwd });
  const options = ["--tool=callgrind", "--dump-instr=yes", `--callgrind-out-file=${name}`];
  execFileSync("mylna", ["-q", ...options, "./app"], { cwd });
  return `${cwd}/${name}`;
}

/** Waits for a listing, and passes on the rows that have a change. */
async function changes(page: Page, view: string, check: (rows: Cells[]) => void): Promise<void> {
  await openTab(page, view);
  await eventually(async () => check((await rowsOf(page, view)).filter((row) => row["Δ Cost"])));
}

async function untouchedHasNoChange(page: Page): Promise<void> {
  await page.keyboard.press("%");
  await choose(page, "untouched");
  await changes(page, "Disassembly", (rows) => {
    assert.ok(rows.length > 10 && rows.every((row) => row["Δ Cost"] === "0" && row.Instruction));
  });
  await changes(page, "Source", (rows) => {
    assert.deepEqual(
      rows.map((row) => [row.Line, row["Δ Cost"]]),
      ["9", "10", "11", "12", "14"].map((line) => [line, "0"]),
    );
  });
}

test("after an edit in place, a function that only moved has no change, and the edited one says so", () => {
  const old = profile("in-place", program(""), "old.out");
  utimesSync(old, new Date(2020, 0), new Date(2020, 0));
  return visit(pageOf(old, profile("in-place", program(EXTRA), "new.out")), async (page) => {
    await untouchedHasNoChange(page);
    await choose(page, "edited");
    for (const view of ["Source", "Disassembly"]) {
      await changes(page, view, (rows) => assert.deepEqual(rows, []));
      await shows(page.locator(".notice"), /cannot be compared/);
    }
    await shows(grid(page, "Disassembly"), /has been rebuilt/);
    await openTab(page, "Source");
    await eventually(async () => {
      const olds = (await rowsOf(page, "Source")).filter((row) => row.Old);
      assert.ok(olds.length > 0 && olds.every((row) => row.Source === ""));
    });
  });
});

test("between two folders, lines pair up by their text", () => {
  const files = [
    profile("before", program("    sink -= 7;\n"), "old.out"),
    profile("after", program(EXTRA), "new.out"),
  ];
  return visit(pageOf(...files), async (page) => {
    await untouchedHasNoChange(page);
    await choose(page, "edited");
    await changes(page, "Source", (rows) => {
      const changed = rows.filter((row) => row["Δ Cost"] !== "0");
      assert.deepEqual(
        changed.map((row) => [row.Line, row.Source?.trim(), Math.sign(figure(row["Δ Cost"]))]),
        [
          ["was 4", "sink -= 7;", -1],
          ["4", "sink *= 3;", 1],
        ],
      );
    });
  });
});
