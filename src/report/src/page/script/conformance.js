// The conformance table, and what went wrong in each of its cells.

/** The status whose colour each mark has. The most urgent comes first. */
const MARKS = { failed: "new", should: "flaky", known: "known", passed: "passed", not_tested: "skipped" };

/**
 * @param {CheckCell} cell
 * @param {string} text
 */
function exampleLink(cell, text) {
  const example = CASES.find((one) => one.name === cell.example);
  return example ? caseLink(example, { class: MARKS[cell.mark] }, text) : text;
}

/**
 * @param {CheckRow} row
 * @param {CheckCell} cell
 * @param {string} target
 */
function brokenCheck({ check, rule, source }, cell, target) {
  return element(
    "details",
    {},
    element("summary", {}, element("span", { class: `tag ${MARKS[cell.mark]}` }, cell.text), ` ${check}, ${target}`),
    element("p", {}, `${rule} `, element("span", { class: "quiet" }, source)),
    element("p", {}, `On ${cell.layers.join(", ")}. For example `, exampleLink(cell, cell.example)),
    element("pre", {}, cell.evidence.join("\n")),
  );
}

function conformanceView() {
  if (!DATA.conformance) return [];
  const { targets, rows } = DATA.conformance;
  const broken = Object.keys(MARKS).flatMap((mark) =>
    rows.flatMap((row) =>
      row.cells.flatMap((cell, at) => (cell?.mark === mark && cell.evidence.length > 0 ? brokenCheck(row, cell, targets[at]) : [])),
    ),
  );
  const head = ["check", "level", ...targets, "rule"].map((name) => element("th", { scope: "col" }, name));
  const body = rows.map(({ check, level, rule, source, cells }) => {
    const shown = cells.map((cell) => element("td", {}, ...(cell ? [exampleLink(cell, cell.text)] : [])));
    const words = element("td", { class: "rule", title: source }, rule);
    return element("tr", {}, element("th", { scope: "row" }, check), element("td", {}, level), ...shown, words);
  });
  const attributes = { class: "grid", role: "grid", "aria-label": "Checks by target" };
  const table = element("table", attributes, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body));
  addArrowKeys(table);
  return [heading("Conformance"), element("div", { class: "scrolls" }, table), ...broken];
}

/**
 * The conformance table has the others, each of whose checks would add a row or a column.
 * @param {Case[]} cases
 */
function withoutChecks(cases) {
  const targets = new Set(DATA.conformance?.rows.map(({ check }) => `ref.${check}`));
  return cases.filter(({ server, client }) => !targets.has(server) && !targets.has(client));
}
