// The conformance table.

import assert from "node:assert/strict";
import { assertShows, focused, listed, pageTest, PHONE } from "./harness.js";
import { Project } from "./project.js";

const BOOLS = "run --conformance --server=a --client=ref.bools,ref.nul,ref.void --server-arg=--wrong-reply=testBool";
const VOID = "run --conformance --server=a --client=ref.bools,ref.nul,ref.void --server-arg=--wrong-reply=testVoid";
const SHOULD = "run --conformance --client=a --server=ref.usual-replies,ref.empty-frame";

pageTest(
  "a broken check comes first, and leads to its clause, its bytes and its case",
  async (page) => {
    const section = page.locator("#conformance");
    assert.deepEqual(await section.locator("tbody th").allInnerTexts(), ["bools", "void", "nul"]);
    assert.deepEqual(await section.locator("tbody a").allInnerTexts(), ["FAILED 1/1", "ok", "ok"]);
    assert.deepEqual(await section.getByLabel("Legend").locator(".tag").allInnerTexts(), ["FAILED", "ok"]);
    assert.equal(await page.locator("#causes").innerText(), "");
    await section.getByText("bools, a server").click();
    await section.getByText("Boolean encoding").waitFor();
    await section.getByText(/as bytes: 00 00 00 19 80 01/).waitFor();
    await section.getByRole("link", { name: "FAILED" }).click();
    await page.locator("#case").getByRole("heading", { name: "a-ref.bools_binary_framed-ip" }).waitFor();
    await assertShows(page.locator("#case .rule"));
    assert.match(await page.locator("#case .evidence").innerText(), /received: {success: false}/);
    await page.keyboard.press("Escape");
    await focused(section.getByRole("link", { name: "FAILED" }));
  },
  { output: () => new Project().expect(1, BOOLS).output },
);

pageTest(
  "the conformance table and its findings follow the filters",
  async (page) => {
    const section = page.locator("#conformance");
    await page.locator("[data-status=passed]").click();
    await listed(page, 2);
    assert.deepEqual(await section.locator("tbody th").allInnerTexts(), ["void", "nul"]);
    assert.equal(await section.locator("details").count(), 0);
    await page.locator("#search").fill("ref.nul");
    await listed(page, 1);
    assert.deepEqual(await section.locator("tbody th").allInnerTexts(), ["nul"]);
  },
  { output: () => new Project().expect(1, BOOLS).output },
);

pageTest(
  "on a phone, a broken should is in the headline and opens as its rule and evidence",
  async (page) => {
    assert.equal(await page.locator("#verdict").innerText(), "No unexpected failures; 1 broken should");
    await page.locator("#conformance").getByRole("link", { name: "should 1/1" }).click();
    await page.locator("#case").getByText("passed, but breaks a should").waitFor();
    await assertShows(page.locator("#case .rule"));
    await assertShows(page.locator("#case .evidence"));
    assert.match(await page.locator("#case .evidence").innerText(), /received: the client failed/);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  },
  { output: () => new Project().expect(0, SHOULD).output, viewport: PHONE },
);

pageTest(
  "a blocked cell leads to the finding that blocks it",
  async (page) => {
    const section = page.locator("#conformance");
    await page.locator("header").getByText("a server does not serve ThriftTest").waitFor();
    assert.deepEqual(await section.locator("tbody a").allInnerTexts(), ["FAILED 1/1", "blocked", "blocked"]);
    assert.match(await section.locator("summary").innerText(), /void, a server \(blocks 2 checks\)/);
    await section.getByRole("link", { name: "blocked" }).first().click();
    await page.locator("#case").getByRole("link", { name: "void, a server" }).click();
    await page.locator("#case").getByText("It blocks 2 checks: bools, nul.").waitFor();
  },
  { output: () => new Project().expect(1, VOID).output },
);
