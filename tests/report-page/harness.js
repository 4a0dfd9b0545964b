// Opens log/report.html in headless Chromium. CHROMIUM is that program's path.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, renameSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { writeSample } from "./sample.js";

/** @typedef {import("playwright-core").Page} Page */

export const PHONE = { width: 390, height: 700 };
export const SCRATCH = mkdtempSync(join(tmpdir(), "report-page-"));
const SAMPLE = join(SCRATCH, "moved élsewhere");
writeSample(join(SCRATCH, "shard"), join(SCRATCH, "output"));
renameSync(join(SCRATCH, "output"), SAMPLE);
rmSync(join(SCRATCH, "shard"), { recursive: true });

// Like most servers of files, it knows no type for `.log`.
const server = createServer(async ({ url = "" }, response) => {
  const body = await readFile(join(SAMPLE, decodeURIComponent(url))).catch(() => null);
  const type = url.endsWith(".html") ? "text/html" : "application/octet-stream";
  response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
}).listen(0, "127.0.0.1");
await once(server, "listening");
const SERVED = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(async () => {
  await browser.close();
  server.close();
  rmSync(SCRATCH, { recursive: true });
});

/**
 * A test that also fails on any script error, and on any request for something other than the page
 * and the files beside it. By default the page is that of the large sample, from the disk.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} steps
 * @param {{output?: () => string, served?: boolean, address?: string} &
 *   import("playwright-core").BrowserContextOptions} options
 */
export function pageTest(name, steps, { output = () => SAMPLE, served = false, address = "", ...options } = {}) {
  test(name, async (context) => {
    const root = served ? SERVED : pathToFileURL(output()).href;
    const page = await browser.newPage({ offline: !served, ...options });
    context.after(() => page.close());
    /** @type {string[]} */
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("request", (request) => request.url().startsWith(root) || problems.push(request.url()));
    await page.goto(`${root}/log/report.html${address}`);
    await page.locator("#list h2").waitFor();
    await steps(page);
    assert.deepEqual(problems, []);
  });
}

/**
 * @param {Page} page
 * @param {number} count
 */
export async function listed(page, count) {
  await page.getByRole("heading", { name: `Cases (${count})` }).waitFor();
}

/**
 * Waits until `target` has the focus, and checks that it shows.
 * @param {import("playwright-core").Locator} target
 */
export async function focused(target) {
  await target.and(target.page().locator(":focus")).waitFor();
  await assertShows(target);
}

/**
 * The start of its first line is in the window, and nothing lies over it.
 * @param {import("playwright-core").Locator} target
 */
export async function assertShows(target) {
  const shows = await target.evaluate((it) => {
    const { x, y } = it.getClientRects()[0];
    return it.contains(document.elementFromPoint(x + 4, y + 4));
  });
  assert.ok(shows, `${target} is covered, or out of the window`);
}
