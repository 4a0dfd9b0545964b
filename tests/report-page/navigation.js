// The keyboard, the history and addresses.

import assert from "node:assert/strict";
import { PHONE, assertShows, focused, listed, pageTest } from "./harness.js";
import { NEEDLE } from "./sample.js";

/**
 * @param {import("./harness.js").Page} page
 * @param {string} keys
 */
async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

for (const viewport of [{ width: 1280, height: 720 }, { width: 800, height: 500 }, PHONE]) {
  pageTest(
    `at ${viewport.width} px, the keyboard opens a case and comes back, and a grid is one stop`,
    async (page) => {
      await press(page, "Tab Enter");
      await focused(page.getByRole("searchbox"));
      await press(page, "Tab Tab Tab Tab Tab Tab Tab Tab ArrowDown End");
      await focused(page.getByLabel("server s1, client c9:"));
      for (let step = 0; step < 22; step += 1) await press(page, "ArrowLeft");
      await focused(page.getByLabel("server s1, client c1:"));
      await press(page, "Enter");
      await focused(page.getByRole("heading", { name: "Server s1, client c1" }));
      await press(page, "Tab ArrowDown ArrowRight Enter");
      await focused(page.getByRole("heading", { name: "s1-c1_compact_framed-ip" }));
      await press(page, "Escape");
      await focused(page.getByLabel("s1-c1_compact_framed-ip: passed"));
      await press(page, "Shift+Tab");
      await focused(page.getByLabel("server s1, client c1:"));
      await press(page, "Tab Tab");
      await focused(page.locator("#list a").first());
    },
    { viewport },
  );
}

pageTest("the focus stays in view in a list that grows, and on a filter", async (page) => {
  await press(page, "Tab Tab Enter");
  await focused(page.locator("#list h2"));
  await page.getByRole("button", { name: "Show more (9900 left)" }).press("Enter");
  await focused(page.locator("#list a").nth(100));
  for (let row = 99; row > 60; row -= 1) {
    await press(page, "Shift+Tab");
    await focused(page.locator("#list a").nth(row));
  }
  await page.getByRole("button", { name: "known" }).press("Enter");
  await listed(page, 98);
  await focused(page.getByRole("button", { name: "known" }));
});

pageTest("Back returns to the place in the list, and the same case opens again", async (page) => {
  await page.getByRole("button", { name: "Show more (9900 left)" }).click();
  const link = page.locator("#list a").nth(700);
  const title = page.getByRole("heading", { name: await link.innerText() });
  await link.scrollIntoViewIfNeeded();
  const place = await link.boundingBox();
  await link.click();
  await focused(title);
  await page.goBack();
  await focused(link);
  assert.deepEqual(await link.boundingBox(), place);
  await page.goForward();
  await focused(title);
  await link.click();
  await focused(title);

  // The click on the open case added no entry, and a list that is built again is as long as it was.
  await page.getByRole("button", { name: "known" }).click();
  await listed(page, 98);
  await page.goBack();
  await page.goBack();
  await focused(link);
});

for (const viewport of [{ width: 1280, height: 500 }, PHONE]) {
  /** @param {import("./harness.js").Page} page */
  const assertResultShows = async (page) => {
    await listed(page, 1);
    await assertShows(page.getByRole("searchbox"));
    await assertShows(page.getByText("Showing 1 of 10000 cases."));
    await assertShows(page.locator("#list a"));
  };
  pageTest(`at ${viewport.width} px, an address with a filter opens on its result`, assertResultShows, {
    address: "#status=fixed",
    viewport,
  });
  pageTest(
    `at ${viewport.width} px, a filter closes the case and shows its result, and Back reopens it`,
    async (page) => {
      await focused(page.locator("#case h2"));
      await page.getByRole("searchbox").pressSequentially("s2-c2_json_framed");
      await assertResultShows(page);
      await page.goBack();
      await page.getByRole("heading", { name: NEEDLE.name }).waitFor();
    },
    { address: `#case=${NEEDLE.name}`, viewport },
  );
}

pageTest("Back undoes what was typed, and then the pair that was chosen", async (page) => {
  const pair = page.getByRole("heading", { name: "Server s1, client c1" });
  await page.getByLabel("server s1, client c1:").click();
  await page.getByRole("searchbox").pressSequentially("json");
  await listed(page, 2000);
  await page.getByRole("button", { name: "Go to the list" }).click();
  await focused(page.locator("#list h2"));
  await page.goBack();
  await listed(page, 10000);
  await assertShows(pair);
  assert.equal(await page.getByRole("searchbox").inputValue(), "");
  await page.goBack();
  await pair.waitFor({ state: "detached" });
  await page.getByRole("searchbox").pressSequentially("http");
  await listed(page, 5000);
  await page.goBack();
  await listed(page, 10000);
});

for (const [address, lacking] of [
  ["case=%3Cb%3Egone&server=s1&client=c1", "case “<b>gone”"],
  ["server=s1&client=gone", "pair of server “s1” and client “gone”"],
  ["cause=9&status=toString", "status “toString” and no cause “9”"],
]) {
  pageTest(
    `the address #${address} gets a notice`,
    async (page) => {
      const notice = page.getByText(`This run has no ${lacking}.`);
      await focused(notice);
      await page.getByRole("link", { name: "Show the whole run" }).click();
      await notice.waitFor({ state: "detached" });
      await page.goto(`${page.url()}${address}`);
      await focused(notice);
    },
    { address: `#${address}` },
  );
}

pageTest(
  "on a phone, a grid keeps its labels while it scrolls",
  async (page) => {
    await page.locator("#matrix .scrolls").evaluate((box) => {
      box.scrollIntoView();
      box.scrollTo(box.scrollWidth, box.scrollHeight);
    });
    await assertShows(page.getByLabel("server s9, client c9:"));
    await assertShows(page.getByRole("rowheader", { name: "s9" }));
    await assertShows(page.getByRole("columnheader", { name: "c9" }));
  },
  { viewport: { ...PHONE, height: 500 } },
);
