// Tables of cases.

const LISTED_AT_ONCE = 100;
const ADDED_ON_REQUEST = 1000;

/**
 * A table that grows on request, so that ten thousand cases cost no more than a hundred.
 * @param {Case[]} cases
 * @param {(one: Case) => Child[]} remark
 */
function caseTable(cases, remark = (one) => [one.message ?? ""]) {
  const [table, more] = [element("table", { class: "cases" }), element("button", { class: "more" })];
  const extend = (/** @type {number} */ count) => {
    const rows = cases.slice(table.rows.length, table.rows.length + count).map((one) => {
      const cells = [[statusTag(one.status)], [caseLink(one)], remark(one)];
      return element("tr", {}, ...cells.map((cell) => element("td", {}, ...cell)));
    });
    table.append(...rows);
    more.textContent = `Show more (${cases.length - table.rows.length} left)`;
    more.hidden = table.rows.length === cases.length;
    return rows;
  };
  more.addEventListener("click", () => extend(ADDED_ON_REQUEST)[0]?.querySelector("a")?.focus());
  extend(LISTED_AT_ONCE);
  return element("div", {}, table, more);
}

/**
 * @param {string} title
 * @param {number[]} positions
 * @param {boolean} open
 */
function foldedCases(title, positions, open) {
  if (positions.length === 0) return [];
  const table = caseTable(positions.map((position) => CASES[position]));
  const summary = element("summary", {}, `${title} (${positions.length})`);
  return [element("details", open ? { open: "" } : {}, summary, table)];
}

/**
 * @param {Filtered} found
 * @param {Choices} choices
 */
function listView({ cases, inBlames, inLogs }, choices) {
  const remark = (/** @type {Case} */ one) => {
    const found = inLogs.get(one);
    const line = found ? [element("code", {}, `${found.role} | `, ...excerpt(found.line, choices.text))] : [];
    const blame = new Set([one.blame?.lines[0], inBlames.get(one)]);
    const blameLines = [...blame].flatMap((each) => (each ? [element("div", { class: "quiet" }, each)] : []));
    return [one.message ?? "", ...blameLines, ...line];
  };
  const urgentFirst = [...cases].sort((a, b) => a.urgency - b.urgency);
  return [heading(`Cases (${cases.length})`), caseTable(urgentFirst, remark)];
}

function listedRows() {
  return byId("list").querySelectorAll("tr").length;
}

/** @param {number} rows */
function growListTo(rows) {
  const more = byId("list").querySelector("button");
  while (more && !more.hidden && listedRows() < rows) more.click();
}
