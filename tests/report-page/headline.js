// The top of the page agrees with the run's exit status, and says how much was tested.

import assert from "node:assert/strict";
import { join } from "node:path";
import { pageTest } from "./harness.js";
import { FAILING, Project, unbuilt } from "./project.js";

const PASSES = "a-b_binary_framed-ip";

/**
 * @param {string} name
 * @param {() => string} output
 * @param {{tone: string, says: string[], why?: RegExp}} expected
 */
function headlineTest(name, output, { tone, says, why = /./ }) {
  const steps = async (/** @type {import("./harness.js").Page} */ page) => {
    assert.deepEqual(await page.locator("h1 span").allTextContents(), says);
    assert.equal(await page.locator("#verdict").getAttribute("class"), tone);
    assert.equal(await page.title(), `${says.join(" · ")} · thrift-cross`);
    assert.doesNotMatch((await page.locator("header p").allTextContents()).join(), /\d of \d/);
    assert.match(await page.locator("body").innerText(), why);
  };
  pageTest(name, steps, { output });
}

headlineTest("a whole run that passed is green", () => new Project([], [PASSES]).expect(0, "run").output, {
  tone: "passed",
  says: ["No unexpected failures"],
});

headlineTest("a run that --strict failed", () => new Project([], [PASSES]).expect(1, "run --strict").output, {
  tone: "new",
  says: ["Failed: 1 pass that --strict refuses"],
  why: /Passes that --strict refuses\s+★ fixed\s+a-b_binary_framed-ip\s+a known failure that passed/,
});

/** @param {number} status @param {string} flags */
function merged(status, flags) {
  const project = new Project([], [PASSES]).expect(1, "run --strict --shard 1/1 --server a --output-dir one");
  return join(project.expect(status, `merge one --output-dir all${flags}`).folder, "all");
}

headlineTest("a merge that --strict failed", () => merged(1, " --strict"), {
  tone: "new",
  says: ["Failed: 1 pass that --strict refuses", "narrowed: 2 of 4 cases"],
});

headlineTest("a merge that is not strict, of shards that were", () => merged(0, ""), {
  tone: "passed",
  says: ["No unexpected failures", "narrowed: 2 of 4 cases"],
});

headlineTest(
  "a rerun that passes its cases, and still fails",
  () => {
    const script = `[ -e tried ] && exec "$THRIFT_CROSS" peer client "$@"; touch tried; exit 3`;
    const mended = { ...FAILING, client: { command: ["sh", "-c", script, "sh"] } };
    return new Project([mended], [PASSES]).expect(1, "run --strict --server a").expect(1, "run --rerun-failed").output;
  },
  {
    tone: "new",
    says: ["Failed: the rerun does not clear the last run", "failures only: 1 of 6 cases"],
    why: /because --strict failed the last run on cases such as a-b/,
  },
);

headlineTest(
  "a run that was interrupted",
  () => {
    const interrupts = { ...FAILING, client: { command: ["sh", "-c", "kill -INT $PPID; exec sleep 60"] } };
    return new Project([interrupts]).expect(130, "run --server a --client c").output;
  },
  { tone: "new", says: ["Failed: the run was interrupted", "narrowed: 1 of 6 cases"] },
);

headlineTest("a run that filters narrowed", () => new Project([], [PASSES]).expect(0, "run -s -R ^a").output, {
  tone: "passed",
  says: ["No unexpected failures", "narrowed: 1 of 4 cases"],
  why: /Selected with '--regex=\^a' --skip-known-failures/,
});

headlineTest("filters that leave nothing out", () => new Project().expect(0, "run -s --server a,b").output, {
  tone: "passed",
  says: ["No unexpected failures"],
});

headlineTest("a shard of a subset", () => new Project().expect(0, "run --client a --pairwise --shard 2/2").output, {
  tone: "passed",
  says: ["No unexpected failures", "narrowed, pairwise, shard 2/2: 1 of 4 cases"],
  why: /A pairwise subset has every pair of values/,
});

headlineTest("a run that was mostly skipped", () => new Project(["x", "y", "z"].map(unbuilt)).expect(0, "run").output, {
  tone: "flaky",
  says: ["No unexpected failures", "mostly skipped: 6 of 10"],
});

headlineTest("a run without a verdict", () => new Project([], [PASSES]).expect(0, `run -s -R ${PASSES}`).output, {
  tone: "flaky",
  says: ["Nothing was tested", "narrowed: 0 of 4 cases"],
});
