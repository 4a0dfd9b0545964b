// The conformance table.

import assert from "node:assert/strict";
import { pageTest } from "./harness.js";
import { Project } from "./project.js";

const RUN = "run --conformance --server=a --client=ref.bools,ref.nul,ref.void --server-arg=--wrong-reply=testBool";

pageTest(
  "the conformance table leads from a check to its clause, its bytes and its case",
  async (page) => {
    const section = page.locator("#conformance");
    assert.deepEqual(await section.locator("tbody a").allInnerTexts(), ["ok", "FAILED 1/1", "ok"]);
    await section.getByText("bools, a server").click();
    await section.getByText("Boolean encoding").waitFor();
    await section.getByText(/as bytes: 00 00 00 19 80 01/).waitFor();
    await section.getByRole("link", { name: "FAILED" }).click();
    await page.locator("#case").getByRole("heading", { name: "a-ref.bools_binary_framed-ip" }).waitFor();
  },
  { output: () => new Project().expect(1, RUN).output },
);
