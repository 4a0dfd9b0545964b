// The results, and the choices that the page's address holds. This file, views.js and main.js
// are joined into one script.

/**
 * @typedef {keyof typeof SIGNS} Status
 * @typedef {[string | null, string | null]} Quotes
 * @typedef {object} Rest
 * @property {string} [message]
 * @property {[reason: string, seconds: number, message: string][]} [attempts]
 * @property {{left_by: string, id: number, name: string}[]} [strays]
 * @property {string[]} [logs]
 * @typedef {{text: string, failures: number[], example: number, output: string[][]}} Cause
 * @typedef {object} Data
 * @property {string[]} facts
 * @property {string[]} caveats
 * @property {boolean} partial
 * @property {string} rerunStart
 * @property {string[][]} values
 * @property {string[]} commands
 * @property {[number[], Status, number, number[] | null, Rest][]} cases
 * @property {Cause[]} causes
 * @property {number[]} singles
 * @property {string[]} trends
 * @property {{since: string, failing: number[], passing: number[]} | null} changes
 * @property {Record<number, Quotes | undefined>} quotes
 * @typedef {(typeof CASES)[number]} Case
 * @typedef {Record<"text" | "status" | "cause" | "server" | "client" | "case", string>} Choices
 */

/** Each status has a sign as well as a colour. The most urgent comes first. */
const SIGNS = {
  new: "✖",
  flaky: "▲",
  fixed: "★",
  interrupted: "‖",
  known: "◇",
  passed: "✓",
  skipped: "–",
};

/** @type {Record<Status, string>} */
const MEANINGS = {
  new: "failed, and is not a known failure",
  flaky: "passed only after a retry or a rerun",
  fixed: "a known failure that passed",
  interrupted: "the run was stopped before its verdict",
  known: "failed, as the known failures expect",
  passed: "passed",
  skipped: "was not run",
};

const STATUSES = /** @type {Status[]} */ (Object.keys(SIGNS));
const ROLES = ["server", "client"];

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Data} */
const DATA = JSON.parse(byId("data").textContent ?? "");

const CASES = DATA.cases.map(([numbers, status, seconds, commands, rest], position) => {
  const [server, client, protocol, transport, socket] = numbers.map((n, at) => DATA.values[at][n]);
  const name = `${server}-${client}_${protocol}_${transport}-${socket}`;
  const searched = `${name} ${rest.message ?? ""}`.toLowerCase();
  const urgency = STATUSES.indexOf(status);
  const values = { server, client, protocol, transport, socket };
  return { ...values, ...rest, name, searched, status, urgency, seconds, commands, position };
});

/** @returns {Choices} */
function currentChoices() {
  const address = new URLSearchParams(location.hash.slice(1));
  const get = (/** @type {keyof Choices} */ key) => address.get(key) ?? "";
  const [server, client] = [get("server"), get("client")];
  return { text: get("text"), status: get("status"), cause: get("cause"), server, client, case: get("case") };
}

/**
 * The address of this page with some choices changed.
 * @param {Partial<Choices>} changes
 */
function addressWith(changes) {
  const entries = Object.entries({ ...currentChoices(), ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value !== ""))}`;
}

/** @param {Choices} choices */
function filteredCases(choices) {
  const words = choices.text.toLowerCase().split(/\s+/);
  const statuses = choices.status.split(",");
  const cause = chosenCause(choices);
  return (cause ? cause.failures.map((position) => CASES[position]) : CASES).filter(
    (one) =>
      (choices.status === "" || statuses.includes(one.status)) &&
      words.every((word) => one.searched.includes(word)),
  );
}

/**
 * @param {Choices} choices
 * @returns {Cause | undefined}
 */
function chosenCause(choices) {
  return DATA.causes[Number(choices.cause) - 1];
}

/**
 * How many cases have each status that occurs, the most urgent first.
 * @param {Case[]} cases
 */
function tally(cases) {
  const counts = STATUSES.map((status) => ({ status, count: 0 }));
  for (const one of cases) counts[one.urgency].count += 1;
  return counts.filter(({ count }) => count > 0);
}

/**
 * Relative to this page, which is in the same folder.
 * @param {Case} one
 */
function logFiles(one) {
  return one.logs?.map((path) => path.slice("log/".length)) ?? ROLES.map((role) => `${one.name}_${role}.log`);
}

/** @param {Case} one */
function rerunCommand(one) {
  const pattern = `^${one.name.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")}$`;
  return `${DATA.rerunStart} -R '${pattern.replaceAll("'", "'\\''")}'`;
}
