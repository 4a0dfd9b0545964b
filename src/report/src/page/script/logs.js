// The logs that packed_logs.rs puts in the page: unpacking, searching and showing them.

const CUT_MARK = "[...]";
const MOST_MARKS = 500;
const LETTERS_AROUND_MATCH = 60;

/** Each distinct line once. @type {string[]} */
const LINES = [];
/** By case and role, the positions of a log's lines in LINES. @type {(Uint32Array | null)[][]} */
const LOGS = CASES.map(() => []);

async function unpackLogs() {
  const letters = atob(byId("packed-logs").textContent ?? "");
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at += 1) bytes[at] = letters.charCodeAt(at);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  /** @type {[number, ...((string | number)[] | null)[]][]} */
  const packed = await new Response(json).json();
  const number = (/** @type {string | number} */ line) => (typeof line === "string" ? LINES.push(line) - 1 : line);
  for (const [position, ...logs] of packed) {
    LOGS[position] = logs.map((log) => log && new Uint32Array(log.map(number)));
  }
}

/** @param {Uint32Array | null | undefined} log */
function isCut(log) {
  return Boolean(log && LINES[log[0]] === CUT_MARK);
}

/**
 * Finds the words in their order on one line, in any case and with any space between them.
 * @param {string} text
 */
function phrasePattern(text) {
  const words = text.trim().split(/\s+/).map(escapedForRegex);
  return text.trim() === "" ? null : new RegExp(words.join("[^\\S\\n]+"), "gi");
}

/**
 * For each case that has the text in a log, the first line with it.
 * @param {Case[]} cases
 * @param {string} text
 */
function searchLogs(cases, text) {
  /** @type {Map<Case, {role: string, line: string}>} */
  const found = new Map();
  const pattern = phrasePattern(text);
  if (!pattern) return found;
  const matching = LINES.map((line) => line.search(pattern) >= 0);
  for (const one of cases) {
    for (const [role, log] of LOGS[one.position].entries()) {
      const number = log?.find((each) => matching[each]);
      if (number !== undefined && !found.has(one)) found.set(one, { role: ROLES[role], line: LINES[number] });
    }
  }
  return found;
}

/**
 * @param {string} whole
 * @param {string} text
 */
function marked(whole, text) {
  const pattern = phrasePattern(text);
  /** @type {Child[]} */
  const parts = [];
  let end = 0;
  for (const match of pattern ? whole.matchAll(pattern) : []) {
    if (parts.length >= 2 * MOST_MARKS) break;
    parts.push(whole.slice(end, match.index), element("mark", {}, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, whole.slice(end)];
}

/**
 * @param {string} line
 * @param {string} text
 */
function excerpt(line, text) {
  const at = line.search(phrasePattern(text) ?? "");
  const [start, end] = [Math.max(0, at - LETTERS_AROUND_MATCH), at + text.length + LETTERS_AROUND_MATCH];
  return marked(`${start > 0 ? "…" : ""}${line.slice(start, end)}${end < line.length ? "…" : ""}`, text);
}

/**
 * @param {Case} one
 * @param {string} text
 */
function logsView(one, text) {
  return logFiles(one).flatMap((file, role) => {
    const [title, log] = [`The ${ROLES[role]}'s log`, LOGS[one.position][role]];
    if (!log) return [element("h3", {}, title), element("p", {}, `${file} was missing when this page was written.`)];
    const link = element("a", { href: encodeURIComponent(file) }, "(whole file)");
    const lines = Array.from(log, (number) => LINES[number]).join("\n");
    return [
      element("h3", {}, `${title}${isCut(log) ? ", without its start" : ""} `, link),
      element("pre", { class: "log", tabindex: "0", role: "region", "aria-label": title }, ...marked(lines, text)),
    ];
  });
}

/** Each log starts at what was searched for, or else at its end, where the verdict is. */
function scrollLogs() {
  for (const log of byId("case").querySelectorAll(".log")) {
    const mark = log.querySelector("mark");
    log.scrollTop = mark ? mark.offsetTop - log.clientHeight / 2 : log.scrollHeight;
  }
}
