import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { choose, grid, openTab, pageOf, report, rowsOf, shows, visit } from "./harness";

test("names and source stay text", () => {
  const markup = `</script><!--<img src=x onerror=alert(1)> "q" 'r' \\ &amp;`;
  const latin1 = (text: string) => Buffer.from(text, "latin1");
  writeFileSync("odd.c", latin1(`/* caf\xe9 */ ${markup}\r\nint x;\r\n`));
  const functions = `fl=odd.c\nfn=${markup}\n1 90\nfl=gone.c\nfn=bad\xff\xe2\n3 9\nfl=odd.c\nfn=late\n70 1\n`;
  writeFileSync("odd.out", latin1(`cmd: ${markup}\nevents: Ir\n${functions}summary: 100\n`));
  return visit(pageOf("odd.out"), async (page) => {
    assert.deepEqual(
      (await rowsOf(page, "Functions")).map((row) => row.name),
      [markup, "bad\ufffd\ufffd", "late"],
    );
    assert.equal(await page.title(), `${markup} – mylna`);
    for (const view of ["Call graph", "Flame graph", "Source"]) await openTab(page, view);
    await shows(grid(page, "Source"), /caf/);
    assert.equal((await rowsOf(page, "Source"))[1]?.Source, `/* caf\ufffd */ ${markup}`);
    await choose(page, "bad");
    await shows(grid(page, "Source"), /gone\.c was not found/);
    await choose(page, "late");
    await shows(grid(page, "Source"), /has 2 lines, but the run names line 70/);
    await openTab(page, "Disassembly");
    await shows(page.locator(".notice"), /--dump-instr=yes/);
    assert.equal(await page.locator("img").count(), 0);
  });
});

test("a flag leaves the source out", () => {
  const files = ["old.out", "heap.out", "first.xml"];
  const holdsSource = (path: string) =>
    [...readFileSync(path, "utf8").matchAll(/octet-stream" id="[^"]+">([^<]*)</g)].some(([, packed = ""]) =>
      /polygon\.push_back|the stale read/.test(inflateSync(Buffer.from(packed, "base64")).toString()),
    );
  const bare = pageOf("--html-source=no", ...files);
  assert.deepEqual([holdsSource(pageOf(...files)), holdsSource(bare)], [true, false]);
  return visit(bare, async (page) => {
    for (const tab of ["Source", "Heap", "Findings"]) {
      await openTab(page, tab);
      await shows(page.locator("main"), /left out of this page/);
    }
  });
});

test("runs in which nothing happened say so", () => {
  writeFileSync("nothing.out", "events: Ir\ntotals: 0\n");
  const snapshot = "snapshot=0\ntime=0\nmem_heap_B=0\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=empty\n";
  writeFileSync("nothing.heap", `desc: (none)\ncmd: true\ntime_unit: i\n${snapshot}`);
  writeFileSync("nothing.xml", "<valgrindoutput><pid>1</pid></valgrindoutput>");
  return visit(pageOf("nothing.out", "nothing.heap", "nothing.xml"), async (page) => {
    await shows(page.locator(".notice"), /holds no function/);
    await openTab(page, "Heap");
    await shows(page.locator(".notice"), /no allocation tree/);
    await openTab(page, "Findings");
    await shows(page.locator(".notice"), /No errors and no leaks/);
  });
});

test("a page that was cut short says so", () => {
  const whole = readFileSync(pageOf("old.out"), "utf8");
  writeFileSync("cut.html", whole.slice(0, whole.indexOf('id="chunk-') + 40));
  return visit(resolve("cut.html"), (page) => shows(page.locator(".notice"), /cut short/), /cut short/);
});

test("a bad file or a wrong pair leaves the earlier page alone", () => {
  writeFileSync("kept.html", "earlier");
  writeFileSync("broken.xml", "<valgrindoutput><error></pid></error></valgrindoutput>");
  assert.throws(() => report("--html=kept.html", "old.out", "broken.xml"), /broken\.xml:1: malformed XML/);
  assert.throws(() => report("--html=kept.html", "--diff", "old.out", "samples.pb.gz"), /no event in common/);
  assert.throws(() => report("--html=old.out", "old.out"), /will not be overwritten/);
  assert.equal(readFileSync("kept.html", "utf8"), "earlier");
});

test("a large profile draws only the rows in sight", () => {
  const count = 50_000;
  const record = (i: number) =>
    `fn=f${i}\n1 ${count - i}\ncfn=f${(2 * i + 1) % count}\ncalls=1 1\n1 ${count - i}\n`;
  writeFileSync(
    "large.out",
    `events: Ir\nfl=large.c\n${Array.from({ length: count }, (_, i) => record(i)).join("")}`,
  );
  return visit(pageOf("large.out"), async (page) => {
    await shows(page.locator(".pane output"), /^50,000 functions/);
    assert.ok((await page.locator("[role=row]").count()) < 100);
    await grid(page, "Functions").press("End");
    await shows(page.locator(".selection h2"), /^f49999$/);
    await shows(grid(page, "Functions"), /f49999/);
    await openTab(page, "Flame graph");
    await shows(page.locator(".flame"), /^all/);
  });
});
