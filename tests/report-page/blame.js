// Whose fault a failure is, from a real run.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import { PHONE, assertShows, focused, listed, pageTest } from "./harness.js";
import { Project } from "./project.js";

const CASE = "a-b_binary_framed-ip";

/** Each server answers one method wrongly, late in the conversation. */
function diagnosedProject(flags = CASE) {
  return new Project().expect(1, `run ${flags} --server-arg=--wrong-reply=testI64`);
}

for (const viewport of [{ width: 1280, height: 720 }, PHONE]) {
  pageTest(
    `at ${viewport.width} px, a case opens on the side at fault, its turn and the wrong byte`,
    async (page) => {
      await page.locator("#causes").getByRole("link", { name: CASE }).click();
      await focused(page.getByRole("heading", { name: CASE }));
      await assertShows(page.getByRole("heading", { name: "at fault: server a" }));
      const cells = page.locator("#case tr.at-fault td");
      const [from, message, bytes] = await cells.allInnerTexts();
      assert.match(from, /^server/);
      assert.match(message, /^✖ It goes wrong here\sreply \d\d+: testI64 \{success: /);
      await assertShows(cells.nth(1));
      await assertShows(cells.locator("mark"));

      // The marked byte is the first in which the reply differs from the call.
      const evidence = page.locator("#case .evidence");
      const [sent, received] = (await evidence.innerText()).split("\n").map((line) => line.slice(12));
      assert.equal(received, bytes);
      assert.ok((await evidence.innerText()).includes(`${from.replace("server\n", "")} carried `), from);
      assert.ok(!(await evidence.innerText()).includes("^"));
      for (const mark of await page.locator("#case mark").all()) {
        const [byte, after] = await mark.evaluate((it) => [it.textContent, it.nextSibling?.textContent]);
        const column = received.length - `${byte}${after}`.length;
        assert.match(byte ?? "", /^[0-9a-f]{2}$/);
        assert.notEqual(sent.slice(column, column + 2), byte);
        assert.equal(sent.slice(column - 3, column), received.slice(column - 3, column));
      }
      assert.equal(await page.locator("#case mark").count(), 2);

      const link = await page.getByRole("link", { name: "The recording, as pcapng" }).getAttribute("href");
      assert.ok(existsSync(fileURLToPath(new URL(link ?? "", page.url()))));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
      await page.evaluate(axe.source);
      assert.deepEqual(await page.evaluate("axe.run().then((it) => it.violations.map(({ id }) => id))"), []);
    },
    { output: () => diagnosedProject().output, viewport },
  );
}

/**
 * The page of a diagnosed run, after a change to its blame.
 * @param {(blame: {wrong_byte?: object, conversation: {connection: number}[]}) => void} change
 */
function withChangedBlame(change) {
  const project = diagnosedProject(`${CASE} --shard 1/1`);
  const file = join(project.output, "results.json");
  const results = JSON.parse(readFileSync(file, "utf8"));
  change(results.details[0].blame);
  writeFileSync(file, JSON.stringify(results));
  return join(project.expect(1, "merge test --output-dir all").folder, "all");
}

pageTest(
  "on a phone, results that only point at the byte keep their lines whole",
  async (page) => {
    const evidence = page.getByRole("region", { name: "The evidence" });
    const lines = (await evidence.innerText()).split("\n");
    assert.equal(lines[2].trim(), "^^");
    const rows = await evidence.evaluate((it) => {
      const range = new Range();
      range.selectNodeContents(it);
      return new Set([...range.getClientRects()].map(({ y }) => y)).size;
    });
    assert.equal(rows, lines.length);
  },
  { output: () => withChangedBlame((blame) => delete blame.wrong_byte), viewport: PHONE, address: `#case=${CASE}` },
);

pageTest(
  "where there are several connections, each turn names its own",
  async (page) => {
    assert.match(await page.locator("#case tr.at-fault td").first().innerText(), /server\s+connection 1$/);
    assert.match(await page.locator("#case .conversation td").first().innerText(), /connection 2$/);
  },
  { output: () => withChangedBlame((blame) => (blame.conversation[0].connection = 2)), address: `#case=${CASE}` },
);

pageTest(
  "the filter finds a blame by whole words, and a case leads to the one that was diagnosed for it",
  async (page) => {
    for (const [text, count] of /** @type {const} */ ([["at fault", 2], ["testi64 REPLY", 2], ["fault: client", 0]])) {
      await page.getByRole("searchbox").fill(text);
      await listed(page, count);
    }
    await page.getByRole("searchbox").fill("fault server a");
    await listed(page, 2);
    assert.deepEqual(await page.locator("#list .quiet").allTextContents(), Array(2).fill("at fault: server a"));
    await page.locator("#list").getByRole("link", { name: CASE }).click();
    await page.getByRole("link", { name: "Open the case that was diagnosed" }).click();
    await assertShows(page.locator("#case tr.at-fault mark"));
  },
  { output: () => diagnosedProject("--server a").output },
);
