// Builds the page's sections. All text goes in as text nodes, never as markup.

/** @typedef {Node | string} Child */

const CAUSES_AT_ONCE = 8;
const LISTED_AT_ONCE = 100;
const ADDED_ON_REQUEST = 1000;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {Status} status */
function statusTag(status) {
  return element("span", { class: `tag ${status}`, title: MEANINGS[status] }, `${SIGNS[status]} ${status}`);
}

/** @param {Case} one */
function caseAddress(one) {
  return addressWith({ server: one.server, client: one.client, case: one.name });
}

/** @param {Case} one */
function caseLink(one) {
  return element("a", { href: caseAddress(one) }, one.name);
}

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

function causesView() {
  const causes = DATA.causes.map((cause, at) => {
    const example = CASES[cause.example];
    const output = cause.output.flatMap((lines, role) => lines.map((line) => `${ROLES[role]} | ${line}`));
    const all = element("a", { href: `#cause=${at + 1}` }, `Show the ${cause.failures.length} cases`);
    return element(
      "details",
      at === 0 ? { open: "" } : {},
      element("summary", {}, cause.text),
      element("p", {}, all, ". For example ", caseLink(example), `: ${example.message}`),
      ...(output.length > 0 ? [element("pre", {}, output.join("\n"))] : []),
      element("pre", {}, rerunCommand(example)),
    );
  });
  const smaller = causes.splice(CAUSES_AT_ONCE);
  if (smaller.length > 0) {
    causes.push(element("details", {}, element("summary", {}, `Smaller causes (${smaller.length})`), ...smaller));
  }
  const trends = DATA.trends.map((trend) => element("p", {}, trend));
  const title = element("summary", {}, `Values that fail far more often than others (${trends.length})`);
  if (trends.length > 0) causes.push(element("details", { open: "" }, title, ...trends));
  const all = [...causes, ...foldedCases("Failures that fit no cause", DATA.singles, causes.length === 0)];
  return all.length > 0 ? [element("h2", {}, "Causes"), ...all] : [];
}

function changesView() {
  if (!DATA.changes) return [];
  const { since, failing, passing } = DATA.changes;
  const lists = [...foldedCases("Newly failing", failing, false), ...foldedCases("Newly passing", passing, false)];
  return lists.length > 0 ? [element("h2", {}, `Since ${since}`), ...lists] : [];
}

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

/** @param {Case | undefined} one */
function caseView(one) {
  if (!one) return [];
  /** @type {Child[]} */
  const parts = [
    element("h2", {}, one.name),
    element("p", {}, statusTag(one.status), ` ${one.message ?? MEANINGS[one.status]} (${one.seconds} s)`),
  ];
  for (const stray of one.strays ?? []) {
    parts.push(element("p", {}, `The ${stray.left_by} left ${stray.name} behind, which was ended.`));
  }
  if (one.attempts) {
    const items = one.attempts.map(([reason, seconds, message]) =>
      element("li", {}, `${reason}: ${message || "passed"} (${seconds} s)`),
    );
    parts.push(element("h3", {}, "Attempts"), element("ol", {}, ...items));
  }
  const commands = one.commands?.map((position, role) => `# ${ROLES[role]}\n${DATA.commands[position]}\n`);
  const script = `${commands?.join("") ?? ""}# the whole case\n${rerunCommand(one)}`;
  parts.push(element("h3", {}, "Commands"), element("pre", {}, script));
  for (const [role, file] of logFiles(one).entries()) {
    const [href, quote] = [encodeURIComponent(file), DATA.quotes[one.position]?.[role]];
    parts.push(
      element("h3", {}, `The ${ROLES[role]}'s log `, element("a", { href }, "(whole file)")),
      quote ? element("pre", { class: "log" }, quote) : element("iframe", { src: href, sandbox: "", title: file }),
    );
  }
  return parts;
}

/** @param {Case[]} cases */
function listView(cases) {
  if (cases.length === 0) return [];
  const urgentFirst = [...cases].sort((a, b) => a.urgency - b.urgency);
  return [element("h2", {}, `Cases (${cases.length})`), caseTable(urgentFirst)];
}
