// Whose fault a failure is, from a real run.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { pageTest } from "./harness.js";
import { Project } from "./project.js";

const CASE = "a-b_binary_framed-ip";

function diagnosedRun() {
  const project = new Project();
  project.expect(1, `run ${CASE} --server-arg=--wrong-reply=testI64`);
  return project.output;
}

pageTest(
  "a case names the side at fault, and shows the conversation beside its bytes",
  async (page) => {
    await page.locator("#causes").getByRole("link", { name: CASE }).click();
    await page.getByRole("heading", { name: "at fault: server a" }).waitFor();
    const [from, message, bytes] = await page.locator("#case tr.at-fault td").allTextContents();
    assert.match(from, /server$/);
    assert.match(message, /^reply \d+: testI64 \{success: /);
    assert.match(bytes, /^80 01 00 02 00 00 00 07 74 65 73 74 49 36 34 /);
    const link = await page.getByRole("link", { name: "The recording, as pcapng" }).getAttribute("href");
    assert.ok(existsSync(fileURLToPath(new URL(link ?? "", page.url()))));
  },
  { output: diagnosedRun },
);
