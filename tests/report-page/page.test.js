// log/report.html in headless Chromium. THRIFT_CROSS and CHROMIUM are the two programs' paths.

import assert from "node:assert/strict";
import { mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { HOSTILE, ODD_CLIENT, runBuiltin, writeSample } from "./sample.js";

const runner = process.env.THRIFT_CROSS ?? "thrift-cross";
const scratch = mkdtempSync(join(tmpdir(), "report-page-"));
const moved = join(scratch, "moved élsewhere");
writeSample(runner, join(scratch, "shard"), join(scratch, "output"));
renameSync(join(scratch, "output"), moved);
rmSync(join(scratch, "shard"), { recursive: true });

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/**
 * A test that also fails on any script error, and on any request for something other than a file.
 * @param {string} name
 * @param {(page: import("playwright-core").Page) => Promise<void>} steps
 */
function pageTest(name, steps, folder = () => moved) {
  test(name, async () => {
    const page = await browser.newPage({ offline: true });
    /** @type {string[]} */
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("request", (request) => request.url().startsWith("file:") || problems.push(request.url()));
    await page.goto(pathToFileURL(join(folder(), "log/report.html")).href);
    await steps(page);
    assert.deepEqual(problems, []);
    await page.close();
  });
}

/**
 * @param {import("playwright-core").Page} page
 * @param {number} count
 */
async function listed(page, count) {
  await page.getByRole("heading", { name: `Cases (${count})` }).waitFor();
}

pageTest("the causes come first, and lead to their cases", async (page) => {
  assert.equal(await page.locator("main h2").first().textContent(), "Causes");
  assert.deepEqual(await page.locator("#causes summary").allTextContents(), [
    "client c3 + transport http: 190 of 190 fail (exceptions)",
    "Failures that fit no cause (1)",
  ]);
  await page.getByRole("link", { name: "Show the 190 cases" }).click();
  await listed(page, 190);
  assert.deepEqual(await page.locator("#matrix thead th[scope]").allTextContents(), ["c3"]);
  await page.goBack();
  await listed(page, 10000);
});

pageTest("the grids lead to a case's attempts, commands and logs", async (page) => {
  await page.getByLabel("server s1, client c2: 1 flaky, 19 passed").click();
  await page.getByLabel("s1-c2_binary_buffered-ip: flaky").click();
  await page.reload();
  assert.deepEqual(await page.locator("#case li").allTextContents(), [
    "first attempt: client exited 4: containers (1 s)",
    "retry after a failure: passed (1 s)",
  ]);
  const [commands, , clientLog] = await page.locator("#case pre").allTextContents();
  assert.match(commands, /\.\/server --port=9090\n.*\n\.\/client --port=9090\n.*\n.* -R '\^s1-c2_binary_buffered-ip\$'/);
  assert.match(clientLog, /client of s1-c2_binary_buffered-ip/);
});

pageTest("each status has its own sign and word, and filters combine", async (page) => {
  assert.deepEqual(await page.locator("#statuses button").allTextContents(), [
    "✖ 191 new", "▲ 1 flaky", "★ 1 fixed", "◇ 98 known", "✓ 9209 passed", "– 500 skipped",
  ]);
  await page.getByRole("button", { name: "known" }).click();
  await listed(page, 98);
  await page.getByRole("button", { name: "new" }).click();
  await listed(page, 289);
  await page.getByRole("searchbox").fill("EXCEPTIONS ip-ssl");
  await listed(page, 95);
  await page.getByRole("searchbox").fill("no such thing");
  await page.getByText("No case matches").waitFor();
});

pageTest("ten thousand cases make a small document, which grows on request", async (page) => {
  assert.ok((await page.locator("*").count()) < 3000);
  await page.getByRole("button", { name: "Show more (9900 left)" }).click();
  assert.equal(await page.locator("#list tr").count(), 1100);
});

pageTest("what programs print, and odd names, stay text", async (page) => {
  await page.locator("#list").getByRole("link", { name: `s1-${ODD_CLIENT}_binary_buffered-ip` }).click();
  assert.ok((await page.locator("#case .log").last().textContent())?.includes(HOSTILE));
  assert.ok((await page.locator("#case p").textContent())?.includes(HOSTILE));
  assert.equal(await page.locator("img, b").count(), 0);
  assert.equal(await page.title(), "Failed: 191 unexpected failures · thrift-cross");
});

pageTest("a passed case's logs open from the folder that was moved", async (page) => {
  const name = `s2-${ODD_CLIENT}_json_framed-ip`;
  await page.getByRole("searchbox").fill(name);
  await page.locator("#list").getByRole("link", { name }).click();
  await page.frameLocator("#case iframe >> nth=1").getByText(`client of ${name}`).waitFor();
  await page.getByRole("link", { name: "whole file" }).first().click();
  await page.getByText(`server of ${name}`).waitFor();
  assert.equal(await page.locator("img").count(), 0);
});

pageTest(
  "a real run in which all passed says so",
  async (page) => {
    assert.match(await page.locator("#verdict").innerText(), /^No unexpected failures/);
    assert.equal(await page.locator("#causes *").count(), 0);
    await page.locator("#list a").first().click();
    await page.frameLocator("#case iframe >> nth=1").getByText("Verdict: passed").waitFor();
  },
  () => {
    runBuiltin(runner, join(scratch, "builtin"));
    return join(scratch, "builtin");
  },
);
