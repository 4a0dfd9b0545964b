// The choices that the page's address holds, so that every view can be linked to.

/** @typedef {Record<keyof typeof NO_CHOICES, string>} Choices */

const NO_FILTERS = { text: "", logs: "", status: "", cause: "" };
const NO_CHOICES = { ...NO_FILTERS, server: "", client: "", case: "" };

function currentChoices() {
  const address = new URLSearchParams(location.hash.slice(1));
  const entries = Object.keys(NO_CHOICES).map((key) => [key, address.get(key) ?? ""]);
  return /** @type {Choices} */ (Object.fromEntries(entries));
}

/** @param {Choices} choices */
function addressOf(choices) {
  return `#${new URLSearchParams(Object.entries(choices).filter(([, value]) => value !== ""))}`;
}

/**
 * A link that changes some choices, and keeps the others as they are when it is followed.
 * @param {Partial<Choices>} changes
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
function choiceLink(changes, attributes, ...children) {
  const href = addressOf({ ...currentChoices(), ...changes });
  return element("a", { ...attributes, href, "data-changes": JSON.stringify(changes) }, ...children);
}

/** @param {ParentNode} within */
function choiceLinks(within) {
  return [...within.querySelectorAll("a")].filter((link) => link.dataset.changes);
}

/**
 * @param {HTMLElement} link
 * @returns {Partial<Choices>}
 */
function changesOf(link) {
  return JSON.parse(link.dataset.changes ?? "{}");
}

/**
 * Links outlive the choices under which they were made, and may be copied or opened in a new tab.
 * @param {Choices} choices
 */
function updateLinks(choices) {
  for (const link of choiceLinks(document)) link.href = addressOf({ ...choices, ...changesOf(link) });
}

/** @param {Choices} choices */
function chosenStatuses(choices) {
  return STATUSES.filter((status) => choices.status.split(",").includes(status));
}

/**
 * @param {Choices} choices
 * @returns {Cause | undefined}
 */
function chosenCause(choices) {
  return DATA.causes[Number(choices.cause) - 1];
}

/** @param {Choices} choices */
function chosenCase(choices) {
  return CASES.find((one) => one.name === choices.case);
}

/**
 * @param {Case} one
 * @param {Choices} choices
 */
function isOfChosenPair(one, choices) {
  return one.server === choices.server && one.client === choices.client;
}

/**
 * What an address asks for that this run lacks, as a link to another run's page may.
 * @param {Choices} choices
 */
function noticeView(choices) {
  const lacking = choices.status
    .split(",")
    .filter((status) => status !== "" && !Object.hasOwn(SIGNS, status))
    .map((status) => `status “${status}”`);
  if (choices.cause && !chosenCause(choices)) lacking.push(`cause “${choices.cause}”`);
  if (choices.case && !chosenCase(choices)) lacking.push(`case “${choices.case}”`);
  else if ((choices.server || choices.client) && !CASES.some((one) => isOfChosenPair(one, choices))) {
    lacking.push(`pair of server “${choices.server}” and client “${choices.client}”`);
  }
  if (lacking.length === 0) return [];
  const start = choiceLink(NO_CHOICES, {}, "Show the whole run");
  return [element("p", { class: "flaky", tabindex: "-1" }, `This run has no ${lacking.join(" and no ")}. `, start)];
}
