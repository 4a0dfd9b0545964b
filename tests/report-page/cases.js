// From the causes and the grids to a case's attempts, commands and logs.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { SCRATCH, listed, pageTest } from "./harness.js";
import { FAILING, Project } from "./project.js";
import { HOSTILE, ODD_CLIENT, RUNNER } from "./sample.js";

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

pageTest(
  "after a pairwise run, a cause comes with its pattern for the known failures",
  async (page) => {
    await page.getByRole("button", { name: "Copy the entries" }).waitFor();
    assert.equal(await page.locator("#causes .command pre").last().textContent(), '"*-c_binary_framed-ip"');
  },
  { output: () => new Project([FAILING]).expect(1, "run --pairwise --no-diagnosis").output },
);

pageTest("the grids lead to a case's attempts, commands and logs", async (page) => {
  await page.getByLabel("server s1, client c2: 1 flaky, 19 passed").click();
  await page.getByLabel("s1-c2_binary_buffered-ip: flaky").click();
  await page.reload();
  await page.locator("#case h2").waitFor();
  assert.deepEqual(await page.locator("#case li").allTextContents(), [
    "first attempt: client exited 4: containers (1 s)",
    "retry after a failure: passed (1 s)",
  ]);
  const [rerun, server, client, , clientLog] = await page.locator("#case pre").allTextContents();
  assert.match(rerun, / -R '\^s1-c2_binary_buffered-ip\$'$/);
  assert.deepEqual([server, client], ["./server --port=9090", "./client --port=9090"]);
  assert.match(clientLog, /client of s1-c2_binary_buffered-ip/);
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
  assert.equal(await page.title(), "Failed: 191 unexpected failures · skipped: 500 of 10000 · thrift-cross");
});

for (const served of [false, true]) {
  const steps = async (/** @type {import("./harness.js").Page} */ page) => {
    const name = `s2-${ODD_CLIENT}_json_framed-ip`;
    await page.getByRole("searchbox").fill(name);
    await page.locator("#list").getByRole("link", { name }).click();
    await page.getByRole("region", { name: "The client's log" }).getByText(`client of ${name}`).waitFor();
    if (served) return;
    await page.getByRole("link", { name: "whole file" }).first().click();
    await page.waitForURL(/_server\.log$/);
    await page.getByText(`server of ${name}`).waitFor();
    assert.equal(await page.locator("img").count(), 0);
  };
  pageTest(`a passed case's logs open ${served ? "over HTTP" : "from a folder that was moved"}`, steps, { served });
}

/** @type {[string, (project: Project) => string][]} */
const RUNS = [
  ["a run", (project) => project.expect(1, "run --server a").output],
  [
    "a merge in another folder",
    (project) => {
      project.expect(1, "run --config test --server a --shard 1/1 --output-dir one");
      mkdirSync((project.folder = join(project.folder, "merging")));
      return join(project.expect(1, "merge ../one --output-dir all").folder, "all");
    },
  ],
];

for (const [name, run] of RUNS) {
  let output = "";
  pageTest(
    `after ${name}, the copied rerun command works from any folder`,
    async (page) => {
      await page.locator("#case").getByRole("button", { name: "Copy the rerun command" }).click();
      await page.getByRole("button", { name: "Copied the rerun command" }).waitFor();
      const command = await page.evaluate(() => navigator.clipboard.readText());
      const env = { PATH: `${dirname(RUNNER)}:${process.env.PATH}` };
      const ran = spawnSync("sh", ["-c", command], { cwd: SCRATCH, env, encoding: "utf8" });
      assert.match(ran.stdout, /client \| no luck\n[^]*1 failed of 1 tests/, ran.stderr);
      assert.ok(existsSync(join(output, "log/rerun/results.json")));
    },
    {
      output: () => (output = run(new Project([FAILING]))),
      address: "#case=a-c_binary_framed-ip",
      permissions: ["clipboard-read", "clipboard-write"],
    },
  );
}

pageTest("a command is copied where the browser offers no clipboard object", async (page) => {
  await page.evaluate(() => Object.defineProperty(navigator, "clipboard", {}));
  await page.getByRole("button", { name: "Copy the rerun command" }).click();
  await page.getByRole("button", { name: "Copied the rerun command" }).waitFor();
  await page.getByRole("searchbox").press("Control+V");
  assert.equal(await page.getByRole("searchbox").inputValue(), await page.locator("#causes .command pre").textContent());
});
