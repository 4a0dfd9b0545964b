// Why cases fail, and what has changed since an earlier run.

const CAUSES_AT_ONCE = 8;
const LINE_LETTERS = 200;

/** @param {string} line */
function shortened(line) {
  return line.length > LINE_LETTERS ? `${line.slice(0, LINE_LETTERS)}…` : line;
}

function causesView() {
  const causes = DATA.causes.map((cause, at) => {
    const example = CASES[cause.example];
    const output = cause.output.flatMap((lines, role) => lines.map((line) => `${ROLES[role]} | ${shortened(line)}`));
    const all = choiceLink({ ...NO_CHOICES, cause: String(at + 1) }, {}, `Show the ${cause.failures.length} cases`);
    return element(
      "details",
      at === 0 ? { open: "" } : {},
      element("summary", {}, cause.text),
      element("p", {}, all, ". For example ", caseLink(example), `: ${example.message}`),
      ...(example.blame ? [shortBlameView(example.blame)] : []),
      ...(output.length > 0 ? [element("pre", {}, output.join("\n"))] : []),
      commandBox("the rerun command", rerunCommand(example)),
      ...entriesView(cause),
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
  return all.length > 0 ? [heading("Causes"), ...all] : [];
}

/** @param {Blame} blame */
function shortBlameView({ lines: [culprit, sentence] }) {
  return element("p", { class: "culprit" }, element("strong", {}, `${culprit}.`), ` ${sentence ?? ""}`);
}

/** @param {Cause} cause */
function entriesView({ entries }) {
  if (!entries) return [];
  return [element("p", {}, "To accept it all, add to the known failures:"), commandBox("the entries", entries)];
}

function changesView() {
  if (!DATA.changes) return [];
  const { since, failing, passing } = DATA.changes;
  const lists = [...foldedCases("Newly failing", failing, false), ...foldedCases("Newly passing", passing, false)];
  return lists.length > 0 ? [heading(`Since ${since}`), ...lists] : [];
}
