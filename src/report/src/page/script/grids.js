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
  return element("table", { class: "grid" }, element("thead", {}, head), element("tbody", {}, ...body));
}

/**
 * @param {Case[]} cases
 * @param {Choices} choices
 */
function matrixView(cases, choices) {
  const cause = chosenCause(choices);
  const only = cause
    ? [element("p", {}, `Only ${cause.text}. `, element("a", { href: addressWith({ cause: "" }) }, "Show all"))]
    : [];
  if (cases.length === 0) return [...only, element("p", {}, "No case matches the filters.")];
  const cell = (/** @type {Case[]} */ inCell) => {
    const [{ server, client }, counts] = [inCell[0], tally(inCell)];
    const [{ status, count }, all] = [counts[0], counts.map((each) => `${each.count} ${each.status}`)];
    const description = `server ${server}, client ${client}: ${all.join(", ")}`;
    const attributes = {
      href: addressWith({ server, client, case: "" }),
      class: status,
      title: description,
      "aria-label": description,
      "aria-current": String(server === choices.server && client === choices.client),
    };
    return [element("a", attributes, `${SIGNS[status]} ${count}`)];
  };
  const hint = element("p", { class: "quiet" }, "A cell counts the cases of its most urgent status.");
  return [element("h2", {}, "Servers and clients"), ...only, grid(cases, "server", "client", cell), hint];
}

/**
 * @param {Case[]} cases
 * @param {Choices} choices
 */
function pairView(cases, choices) {
  const ofPair = cases.filter((one) => one.server === choices.server && one.client === choices.client);
  if (ofPair.length === 0) return [];
  const link = (/** @type {Case} */ one) => {
    const [title, current] = [`${one.name}: ${one.status}`, String(one.name === choices.case)];
    const attributes = { href: caseAddress(one), class: one.status, title, "aria-label": title };
    return element("a", { ...attributes, "aria-current": current }, `${SIGNS[one.status]} ${one.socket}`);
  };
  const title = element("h2", {}, `Server ${choices.server}, client ${choices.client}`);
  return [title, grid(ofPair, "protocol", "transport", (inCell) => inCell.map(link))];
}
