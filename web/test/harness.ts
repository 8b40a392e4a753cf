import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";

const PATIENCE_MS = 60_000;

let browser: Promise<Browser> | undefined;
const pages = new Map<string, string>();

export async function closeBrowser(): Promise<void> {
  await (await browser)?.close();
}

export function report(...args: string[]): string {
  return execFileSync("mylna-report", args, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
}

/** The path of the page that mylna-report writes for these arguments. */
export function pageOf(...args: string[]): string {
  const key = args.join(" ");
  const path = pages.get(key) ?? resolve(`page-${pages.size}.html`);
  if (!pages.has(key)) report(`--html=${path}`, ...args);
  pages.set(key, path);
  return path;
}

/** For a page that is not ours. */
export async function withPage(body: (page: Page) => Promise<void>): Promise<void> {
  browser ??= chromium.launch({ executablePath: process.env.CHROMIUM });
  const page = await (await browser).newPage();
  try {
    await body(page);
  } finally {
    await page.close();
  }
}

/** Opens a page, and fails on any console message, exception, dialog or request for anything else. */
export async function visit(
  path: string,
  body: (page: Page) => Promise<void>,
  expected?: RegExp,
): Promise<void> {
  browser ??= chromium.launch({ executablePath: process.env.CHROMIUM });
  const context = await (await browser).newContext({
    viewport: { width: 1366, height: 768 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const url = pathToFileURL(path).href;
  const problems: string[] = [];
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("console", (message) => expected?.test(message.text()) || problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`));
  page.on(
    "request",
    (request) => request.url().startsWith(url) || problems.push(`request: ${request.url()}`),
  );
  try {
    await page.goto(url);
    await page.locator("[role=grid], .notice").first().waitFor();
    await body(page);
  } finally {
    await context.close();
    assert.deepEqual(problems, []);
  }
}

export function pageTest(name: string, args: string[], body: (page: Page) => Promise<void>): void {
  test(name, () => visit(pageOf(...args), body));
}

/** Repeats a check until the page has caught up. */
export async function eventually(check: () => Promise<void>): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function shows(locator: Locator, pattern: RegExp): Promise<void> {
  return eventually(async () => assert.match((await locator.textContent()) ?? "", pattern));
}

export function grid(page: Page, name: string): Locator {
  return page.locator(`[role=grid][aria-label="${name}"]`);
}

export type Cells = Record<string, string | undefined>;

/** The rows in sight, by their columns' titles; `name` is a function's full name. */
export function rowsOf(page: Page, name: string): Promise<Cells[]> {
  return grid(page, name).evaluate((table) => {
    const titles = [...table.querySelectorAll("[role=columnheader]")].map((cell) => cell.textContent);
    return [...table.querySelectorAll(".body > [role=row]")].map((row) => ({
      name: row.querySelector(".name")?.getAttribute("title"),
      ...Object.fromEntries([...row.children].map((cell, i) => [titles[i], cell.textContent])),
    }));
  });
}

/** A figure as the page or the text report prints it. */
export function figure(text: string | undefined): number {
  return Number(text?.replace("−", "-").replace(/[,%≤≈+]/g, ""));
}

export function openTab(page: Page, name: string): Promise<void> {
  return page.getByRole("tab", { name, exact: true }).click();
}

export async function choose(page: Page, query: string): Promise<void> {
  await page.getByLabel("Search functions").fill(query);
  await grid(page, "Functions")
    .locator(".body .name", { hasText: new RegExp(`^${query}`) })
    .first()
    .click();
  await shows(page.locator(".selection h2"), new RegExp(`^${query}`));
}

type Costs = Record<string, number>;

export interface Figures {
  functions: { name: string; calls: number; self: Costs; inclusive: Costs }[];
  calls: { caller: number; callee: number; calls: number; inclusive: Costs }[];
  lines: { function: number; file: string | null; line: number; self: Costs }[];
}

/** The text report's figures, in its JSON form. */
export function figuresOf(...args: string[]): Figures {
  return JSON.parse(report("--json", ...args)).profiles[0];
}
