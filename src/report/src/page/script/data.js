// The results, as mod.rs writes them.

/**
 * @typedef {keyof typeof SIGNS} Status
 * @typedef {{from: string, connection?: number, text: string, bytes?: string, at_fault?: boolean}} Turn
 * @typedef {{line: number, before: string, byte: string, after: string}} WrongByte
 * @typedef {object} Blame
 * @property {string[]} lines
 * @property {WrongByte | null} wrongByte
 * @property {Turn[]} conversation
 * @property {string | null} capture
 * @property {number | null} example
 * @typedef {object} Rest
 * @property {string} [message]
 * @property {[reason: string, seconds: number, message: string][]} [attempts]
 * @property {{left_by: string, id: number, name: string}[]} [strays]
 * @property {string[]} [logs]
 * @property {Blame} [blame]
 * @property {Trial} [trial]
 * @typedef {object} Headline
 * @property {string} verdict
 * @property {"good" | "doubtful" | "bad"} tone
 * @property {string[]} limits
 * @property {string[]} reasons
 * @property {number[]} strictFailures
 * @typedef {{text: string, failures: number[], example: number, output: string[][], entries: string | null}} Cause
 * @typedef {keyof typeof MARKS} Mark
 * @typedef {{check: string, target: string, layers: string, mark: Mark, evidence?: string[], blockedBy?: string}} Trial
 * @typedef {{check: string, target: string, mark: Mark, blocks: string[]}} Breach
 * @typedef {object} Conformance
 * @property {string[]} targets
 * @property {{name: string, level: string, rule: string, source: string}[]} checks
 * @property {{mark: Mark, text: string, meaning: string}[]} marks The most urgent comes first.
 * @property {Breach[]} breaches
 * @typedef {object} Data
 * @property {string[]} facts
 * @property {Headline} headline
 * @property {string} rerunStart
 * @property {string[][]} values
 * @property {string[]} commands
 * @property {[number[], Status, number, number[] | null, Rest][]} cases
 * @property {Cause[]} causes
 * @property {number[]} singles
 * @property {string[]} trends
 * @property {{since: string, failing: number[], passing: number[]} | null} changes
 * @property {Conformance | null} conformance
 * @typedef {(typeof CASES)[number]} Case
 */

/** Each status has a sign as well as a colour. The most urgent comes first. */
const SIGNS = {
  new: "✖",
  flaky: "▲",
  fixed: "★",
  interrupted: "‖",
  should: "△",
  known: "◇",
  passed: "✓",
  blocked: "⊘",
  skipped: "–",
};

/** @type {Record<Status, string>} */
const MEANINGS = {
  new: "failed, and is not a known failure",
  flaky: "passed only after a retry or a rerun",
  fixed: "a known failure that passed",
  interrupted: "the run was stopped before its verdict",
  should: "passed, but breaks a should",
  known: "failed, as the known failures or the flaky list allow",
  passed: "passed",
  blocked: "not tested, since a more basic check is broken",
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

/** @param {string} text */
function escapedForRegex(text) {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&");
}

/** @param {Case} one */
function rerunCommand(one) {
  const pattern = `^${escapedForRegex(one.name)}$`;
  return `${DATA.rerunStart} -R '${pattern.replaceAll("'", "'\\''")}'`;
}

/** @param {number} count */
function countedCases(count) {
  return `${count} ${count === 1 ? "case" : "cases"}`;
}
