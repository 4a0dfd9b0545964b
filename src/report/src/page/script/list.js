// Tables of cases.

const LISTED_AT_ONCE = 100;
const ADDED_ON_REQUEST = 1000;

/**
 * A table that grows on request, so that ten thousand cases cost no more than a hundred.
 * @param {Case[]} cases
 */
function caseTable(cases) {
  const [table, more] = [element("table", {}), element("button", {})];
  const extend = (/** @type {number} */ count) => {
    for (const one of cases.slice(table.rows.length, table.rows.length + count)) {
      const cells = [statusTag(one.status), caseLink(one), one.message ?? ""];
      table.append(element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
    }
    more.textContent = `Show more (${cases.length - table.rows.length} left)`;
    more.hidden = table.rows.length === cases.length;
  };
  more.addEventListener("click", () => extend(ADDED_ON_REQUEST));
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

/** @param {Case[]} cases */
function listView(cases) {
  if (cases.length === 0) return [];
  const urgentFirst = [...cases].sort((a, b) => a.urgency - b.urgency);
  return [element("h2", {}, `Cases (${cases.length})`), caseTable(urgentFirst)];
}
