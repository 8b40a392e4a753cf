// Times the page of a Callgrind file, and of ten renamed copies of it together. tests/html/measure runs this.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { pageOf } from "./harness";

const RUNS = 5;
const VIEWS = { 2: ".node", 3: ".flame button", 4: "[aria-label=Source]", 5: "[aria-label=Disassembly]" };

function copies(path: string, count: number): string[] {
  const text = readFileSync(path, "latin1");
  return Array.from({ length: count }, (_, copy) => {
    writeFileSync(
      `copy-${copy}.out`,
      text.replace(/^((?:fn|cfn|jfn)=\(\d+\) )/gm, `$1copy${copy}::`),
      "latin1",
    );
    return `copy-${copy}.out`;
  });
}

async function milliseconds(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return Math.round(performance.now() - start);
}

const profile = process.argv[2] ?? "";
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
for (const files of [[profile], copies(profile, 10)]) {
  const writing = await milliseconds(async () => pageOf(...files));
  const path = pageOf(...files);
  const times = new Map<string, number[]>();
  let functions = "";
  for (let run = 0; run < RUNS; run++) {
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
    // Waits for the frame that shows the result, not just for the document to change.
    const time = async (step: string, action: () => Promise<unknown>, selector: string) => {
      const taken = await milliseconds(async () => {
        await action();
        await page.waitForFunction((wanted) => document.querySelector(wanted), selector);
        await page.evaluate(() => new Promise(requestAnimationFrame));
      });
      times.set(step, [...(times.get(step) ?? []), taken]);
    };
    await time(
      "usable",
      () => page.goto(pathToFileURL(path).href, { waitUntil: "commit" }),
      "[aria-label=Callees]",
    );
    functions = (await page.locator(".pane output").textContent()) ?? "";
    for (const [key, selector] of Object.entries(VIEWS))
      await time(selector, () => page.keyboard.press(key), selector);
    await time("sort", () => page.getByText("Incl.", { exact: true }).click(), "[aria-sort=descending]");
    await time("search", () => page.getByLabel("Search functions").fill("no such name"), ".table .empty");
    await page.close();
  }
  console.log(`${functions}: ${(statSync(path).size / 1e6).toFixed(1)} MB, written in ${writing} ms`);
  for (const [step, all] of times) console.log(`  ${step}: ${all.sort((a, b) => a - b).join(" ")} ms`);
}
await browser.close();
