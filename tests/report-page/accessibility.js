// axe-core's rules, on a view that has every kind of section.

import assert from "node:assert/strict";
import axe from "axe-core";
import { PHONE, pageTest } from "./harness.js";

const ADDRESS = "#text=s1&logs=1&cause=9&server=s1&client=c2&case=s1-c2_binary_buffered-ip";

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  for (const viewport of [{ width: 1280, height: 720 }, PHONE]) {
    pageTest(
      `at ${viewport.width} px, ${colorScheme}, the page fits the window and breaks no rule of axe`,
      async (page) => {
        await page.getByRole("searchbox").fill("s1-");
        await page.getByRole("button", { name: "skipped" }).filter({ hasText: "– 0" }).waitFor();
        await page.getByLabel("s1-c2_binary_buffered-ip: flaky").click();
        await page.locator("#case h2").waitFor();
        await page.locator("details").evaluateAll((all) => all.forEach((it) => it.setAttribute("open", "")));
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
        await page.evaluate(axe.source);
        /** @type {axe.Result[]} */
        const violations = await page.evaluate("axe.run().then((results) => results.violations)");
        assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
      },
      { address: ADDRESS, colorScheme, viewport },
    );
  }
}
