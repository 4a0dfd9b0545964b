// The conformance table, each broken rule, and the rule and evidence of one case.

/** The status whose colour each mark has. */
const MARKS = {
  failed: "new",
  should: "should",
  known: "known",
  passed: "passed",
  not_run: "new",
  blocked: "blocked",
  not_tested: "skipped",
};
const BROKEN_MARKS = ["failed", "should", "known"];

const CONFORMANCE = DATA.conformance ?? { targets: [], checks: [], marks: [], breaches: [] };

/** @typedef {Case & {trial: Trial}} CheckCase */

/**
 * @param {Case} one
 * @returns {one is CheckCase}
 */
function isCheck(one) {
  return one.trial !== undefined;
}

/** @param {Mark} mark */
function rankOf(mark) {
  return CONFORMANCE.marks.findIndex((each) => each.mark === mark);
}

/** @param {Mark} mark */
function markTag(mark) {
  return element("span", { class: `tag ${MARKS[mark]}` }, CONFORMANCE.marks[rankOf(mark)].text);
}

/**
 * @param {Trial} trial
 * @param {Breach} breach
 */
function isOfBreach({ check, target, mark, evidence }, breach) {
  return evidence !== undefined && check === breach.check && target === breach.target && mark === breach.mark;
}

/** @param {string[]} names */
function countedChecks({ length }) {
  return `${length} ${length === 1 ? "check" : "checks"}`;
}

/** @param {Trial} trial */
function ruleAndEvidence(trial) {
  const check = CONFORMANCE.checks.find(({ name }) => name === trial.check);
  const blocks = CONFORMANCE.breaches.find((breach) => isOfBreach(trial, breach))?.blocks ?? [];
  return [
    element("p", { class: "rule" }, `${check?.rule} (${check?.level})`),
    element("p", { class: "quiet" }, `Source: ${check?.source}`),
    ...(trial.evidence ? [element("pre", { class: "evidence" }, trial.evidence.join("\n"))] : []),
    ...(blocks.length > 0 ? [element("p", {}, `It blocks ${countedChecks(blocks)}: ${blocks.join(", ")}.`)] : []),
  ];
}

/**
 * Leads to the finding that has to be mended first.
 * @param {Trial} trial
 */
function blockerView({ blockedBy, target, layers }) {
  if (!blockedBy) return [];
  const broken = CASES.filter(({ trial }) => trial?.check === blockedBy && trial.target === target && trial.evidence);
  const example = broken.find(({ trial }) => trial?.layers === layers) ?? broken[0];
  if (!example) return [element("p", {}, `This run has no finding of ${blockedBy}. Select that check to see its fault.`)];
  return [element("p", {}, "Mend this first: ", caseLink(example, {}, `${blockedBy}, ${target}`))];
}

/**
 * What an open case says of its check.
 * @param {Case} one
 */
function checkView({ trial }) {
  if (!trial) return [];
  const title = element("h3", {}, `Check ${trial.check}, ${trial.target}, on ${trial.layers}`);
  return [title, ...ruleAndEvidence(trial), ...blockerView(trial)];
}

/** @param {CheckCase[]} cases */
function breachesView(cases) {
  return CONFORMANCE.breaches.flatMap((breach) => {
    const broken = cases.filter(({ trial }) => isOfBreach(trial, breach));
    if (broken.length === 0) return [];
    const blocks = breach.blocks.length > 0 ? [element("span", { class: "quiet" }, ` (blocks ${countedChecks(breach.blocks)})`)] : [];
    // These differ from the cells' links, so that the focus returns to the one that was followed.
    const links = broken.flatMap((one, at) => [at > 0 ? ", " : "", choiceLink({ case: one.name }, {}, one.trial.layers)]);
    return element(
      "details",
      {},
      element("summary", {}, markTag(breach.mark), ` ${breach.check}, ${breach.target}`, ...blocks),
      ...ruleAndEvidence(broken[0].trial),
      element("p", {}, "On ", ...links, "."),
    );
  });
}

/**
 * A cell has the most urgent mark among its cases, and opens the first that has it.
 * @param {CheckCase[]} cases
 */
function checkCell(cases) {
  if (cases.length === 0) return undefined;
  const rank = Math.min(...cases.map(({ trial }) => rankOf(trial.mark)));
  const { mark, text } = CONFORMANCE.marks[rank];
  const marked = cases.filter(({ trial }) => trial.mark === mark);
  const isPlain = marked.length === cases.length && !BROKEN_MARKS.includes(mark);
  const label = isPlain ? text : `${text} ${marked.length}/${cases.length}`;
  return { mark, link: caseLink(marked[0], { class: MARKS[mark] }, label) };
}

/** @param {Mark[]} marks */
function legend(marks) {
  const items = CONFORMANCE.marks
    .filter(({ mark }) => marks.includes(mark))
    .map(({ mark, meaning }) => element("li", {}, markTag(mark), ` ${meaning}`));
  const count = element("li", {}, "2/4: in two of a cell's four cases");
  return element("ul", { class: "legend quiet", "aria-label": "Legend" }, ...items, count);
}

/** @param {Case[]} found */
function conformanceView(found) {
  const cases = found.filter(isCheck);
  if (cases.length === 0) return [];
  const targets = CONFORMANCE.targets.filter((target) => cases.some(({ trial }) => trial.target === target));
  const rows = CONFORMANCE.checks.flatMap((check) => {
    const own = cases.filter(({ trial }) => trial.check === check.name);
    const cells = targets.map((target) => checkCell(own.filter(({ trial }) => trial.target === target)));
    const marks = cells.flatMap((cell) => cell?.mark ?? []);
    const rank = Math.min(rankOf("passed"), ...marks.map(rankOf));
    return own.length > 0 ? { check, cells, marks, rank } : [];
  });
  rows.sort((a, b) => a.rank - b.rank);

  const head = ["check", ...targets, "level", "rule"].map((name) => element("th", { scope: "col" }, name));
  const body = rows.map(({ check, cells }) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, check.name),
      ...cells.map((cell) => element("td", {}, cell?.link ?? "")),
      element("td", { class: "level" }, check.level),
      element("td", { class: "rule" }, check.rule),
    ),
  );
  const attributes = { class: "grid", role: "grid", "aria-label": "Checks by target" };
  const table = element("table", attributes, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body));
  addArrowKeys(table);
  const marks = rows.flatMap((row) => row.marks);
  return [heading("Conformance"), ...breachesView(cases), legend(marks), element("div", { class: "scrolls" }, table)];
}

/**
 * The conformance table has the others, each of whose checks would add a row or a column.
 * @param {Case[]} cases
 */
function withoutChecks(cases) {
  return cases.filter((one) => !isCheck(one));
}
