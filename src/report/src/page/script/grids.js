// Servers by clients, and one pair's protocols by transports.

/**
 * @typedef {"server" | "client" | "protocol" | "transport"} Axis
 * @param {Case[]} cases
 * @param {Axis} down
 * @param {Axis} across
 * @param {(cases: Case[]) => Child[]} cell
 */
function grid(cases, down, across, cell) {
  /** @type {Map<string, Map<string, Case[]>>} */
  const rows = new Map();
  for (const one of cases) {
    const row = rows.get(one[down]) ?? new Map();
    const inCell = row.get(one[across]) ?? [];
    inCell.push(one);
    rows.set(one[down], row.set(one[across], inCell));
  }
  const columns = [...new Set(cases.map((one) => one[across]))].sort();
  const corner = element("th", { class: "quiet" }, `${down} \\ ${across}`);
  const head = element("tr", {}, corner, ...columns.map((name) => element("th", { scope: "col" }, name)));
  const body = [...rows.keys()].sort().map((name) => {
    const cells = columns.map((column) => rows.get(name)?.get(column));
    const shown = cells.map((inCell) => element("td", {}, ...(inCell ? cell(inCell) : [])));
    return element("tr", {}, element("th", { scope: "row" }, name), ...shown);
  });
  const attributes = { class: "grid", role: "grid", "aria-label": `Cases by ${down} and ${across}` };
  const table = element("table", attributes, element("thead", {}, head), element("tbody", {}, ...body));
  addArrowKeys(table);
  return element("div", { class: "scrolls" }, table);
}

/** @param {Case[]} found */
function matrixView(found) {
  const cases = withoutChecks(found);
  if (cases.length === 0) return [];
  const cell = (/** @type {Case[]} */ inCell) => {
    const [{ server, client }, counts] = [inCell[0], tally(inCell)];
    const [{ status, count }, all] = [counts[0], counts.map((each) => `${each.count} ${each.status}`)];
    const description = `server ${server}, client ${client}: ${all.join(", ")}`;
    const attributes = { class: status, title: description, "aria-label": description };
    return [choiceLink({ server, client, case: "" }, attributes, `${SIGNS[status]} ${count}`)];
  };
  const hint = "A cell counts the cases of its most urgent status. Arrow keys move in a grid.";
  return [heading("Servers and clients"), grid(cases, "server", "client", cell), element("p", { class: "quiet" }, hint)];
}

/**
 * @param {Case[]} cases
 * @param {Choices} choices
 */
function pairView(cases, choices) {
  if (!CASES.some((one) => isOfChosenPair(one, choices))) return [];
  const title = heading(`Server ${choices.server}, client ${choices.client}`);
  const ofPair = cases.filter((one) => isOfChosenPair(one, choices));
  if (ofPair.length === 0) return [title, element("p", {}, "The filters leave none of their cases.")];
  const link = (/** @type {Case} */ one) => {
    const description = `${one.name}: ${one.status}`;
    const attributes = { class: one.status, title: description, "aria-label": description };
    return caseLink(one, attributes, `${SIGNS[one.status]} ${one.socket}`);
  };
  return [title, grid(ofPair, "protocol", "transport", (inCell) => inCell.map(link))];
}

/** @param {Choices} choices */
function markChosenCells(choices) {
  for (const link of choiceLinks(byId("grids"))) {
    const { server, client, case: name } = changesOf(link);
    const isChosen = name ? name === choices.case : server === choices.server && client === choices.client;
    link.ariaCurrent = String(isChosen);
    if (isChosen) makeTabStop(link);
  }
}
