// The filter, the status buttons and the search of the logs.

import assert from "node:assert/strict";
import { assertShows, listed, pageTest } from "./harness.js";
import { HOSTILE, NEEDLE } from "./sample.js";

/** @param {import("./harness.js").Page} page */
const counts = async (page) => (await page.locator("#statuses button").allTextContents()).join(", ");

pageTest("each status has its own sign and word, and filters combine", async (page) => {
  assert.equal(await counts(page), "✖ 191 new, ▲ 1 flaky, ★ 1 fixed, ◇ 98 known, ✓ 9209 passed, – 500 skipped");
  await page.getByRole("button", { name: "known" }).click();
  await listed(page, 98);
  await page.getByRole("button", { name: "new" }).click();
  await listed(page, 289);
  await page.getByRole("searchbox").fill("EXCEPTIONS ip-ssl");
  await listed(page, 95);
  await page.getByRole("searchbox").fill("no such thing");
  await page.getByText("No case matches").waitFor();
});

pageTest("the counts follow the text and the cause, and one control clears every filter", async (page) => {
  await page.getByRole("searchbox").fill("s7-");
  await listed(page, 500);
  assert.equal(await counts(page), "✖ 10 new, ▲ 0 flaky, ★ 0 fixed, ◇ 98 known, ✓ 392 passed, – 0 skipped");
  await page.getByRole("link", { name: "Show the 190 cases" }).click();
  await page.getByRole("searchbox").fill("json");
  await page.getByRole("button", { name: "new" }).click();
  await listed(page, 38);
  assert.equal(await counts(page), "✖ 38 new, ▲ 0 flaky, ★ 0 fixed, ◇ 0 known, ✓ 0 passed, – 0 skipped");
  await page.getByRole("button", { name: "Clear filters" }).click();
  await listed(page, 10000);
  assert.equal(await page.getByRole("searchbox").inputValue(), "");
  assert.equal(await page.locator("[aria-pressed=true]").count(), 0);
  assert.ok(await page.getByRole("button", { name: "Clear filters" }).isDisabled());
});

pageTest(
  "no link brings back a filter that was cleared",
  async (page) => {
    await page.getByRole("button", { name: "Clear filters" }).click();
    await listed(page, 10000);
    assert.equal(await page.locator("a[href*='text='], a[href*='status=']").count(), 0);
    await page.locator("#causes").getByRole("link", { name: "-c3_" }).click();
    await page.locator("#case h2").waitFor();
    await listed(page, 10000);
  },
  { address: "#text=json&status=known&server=s7&client=c1" },
);

pageTest("text that is only in a passed case's log finds that case, and its line", async (page) => {
  await page.getByRole("searchbox").fill(NEEDLE.text.toUpperCase().replace(" ", "  "));
  await listed(page, 1);
  assert.equal(await page.locator("#list code").textContent(), `server | ${NEEDLE.text}`);
  await page.locator("#list").getByRole("link", { name: NEEDLE.name }).click();
  await page.locator("#case .log").first().scrollIntoViewIfNeeded();
  await assertShows(page.locator("#case mark"));
});

pageTest("logs widen a match of names only on request", async (page) => {
  await page.getByRole("searchbox").fill("s19");
  await listed(page, 500);
  await page.getByLabel("Include the 1 case with this text only in a log").check();
  await listed(page, 501);
  await page.getByRole("searchbox").clear();
  await page.getByRole("searchbox").fill("s19");
  await listed(page, 500);
});

pageTest("the offer of the logs counts only the cases that the status lets through", async (page) => {
  await page.getByRole("searchbox").fill(HOSTILE);
  await page.getByRole("button", { name: "new" }).click();
  await listed(page, 1);
  await page.getByLabel("Include the 190 cases with this text only in a log").check();
  await listed(page, 191);
  await page.getByRole("searchbox").fill("s19");
  await listed(page, 0);
  assert.ok(await page.getByRole("checkbox").isHidden());
  assert.equal(await page.locator("#matches").textContent(), "No case matches the filters.");
});

pageTest("text that is in every log finds every case that ran, and stays text", async (page) => {
  await page.getByRole("searchbox").fill(HOSTILE);
  await listed(page, 1);
  await page.getByRole("checkbox").check();
  await listed(page, 9500);
  assert.equal(await page.locator("#list mark").first().textContent(), HOSTILE);
  assert.equal(await page.locator("img, b").count(), 0);
  assert.ok((await page.locator("*").count()) < 3000);
});

pageTest("a log that is not whole in the page says so, and so does the search", async (page) => {
  await page.getByRole("searchbox").fill("the end of the flood");
  await page.getByText("Logs of which only the end is searched: 1.").waitFor();
  await page.locator("#list a").click();
  await page.getByRole("heading", { name: "The server's log, without its start" }).waitFor();
});
