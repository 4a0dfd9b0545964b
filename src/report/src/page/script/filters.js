// Which cases are shown, and the controls that choose them.

/** @typedef {ReturnType<typeof filtered>} Filtered */

const SEARCH = /** @type {HTMLInputElement} */ (byId("search"));
const ALSO_LOGS = /** @type {HTMLInputElement} */ (byId("logs"));

/**
 * Short words such as "go" are in nearly every log, so the logs count only if no name or message
 * matches, or on request.
 * @param {Choices} choices
 */
function filtered(choices) {
  const candidates = chosenCause(choices)?.failures.map((position) => CASES[position]) ?? CASES;
  const words = choices.text.toLowerCase().split(/\s+/);
  const isNamed = (/** @type {Case} */ one) => words.every((word) => one.searched.includes(word));
  const unnamed = candidates.filter((one) => !isNamed(one));
  const inLogs = searchLogs(unnamed, choices.text);
  const noneNamed = unnamed.length === candidates.length;
  const withLogs = noneNamed || choices.logs !== "";
  const ofAnyStatus = candidates.filter((one) => isNamed(one) || (withLogs && inLogs.has(one)));
  const statuses = chosenStatuses(choices);
  const cases = ofAnyStatus.filter((one) => statuses.length === 0 || statuses.includes(one.status));
  return { cases, ofAnyStatus, inLogs, noneNamed };
}

function addFilterControls() {
  for (const { status } of tally(CASES)) {
    const button = element("button", { class: status, title: MEANINGS[status], "data-status": status });
    button.addEventListener("click", () => {
      const chosen = new Set(chosenStatuses(currentChoices()));
      if (!chosen.delete(status)) chosen.add(status);
      choose({ status: [...chosen].join(",") });
    });
    byId("statuses").append(button);
  }
  SEARCH.addEventListener("input", () => {
    choose(SEARCH.value ? { text: SEARCH.value } : { text: "", logs: "" }, { replace: true });
  });
  ALSO_LOGS.addEventListener("change", () => choose({ logs: ALSO_LOGS.checked ? "1" : "" }));
  byId("clear").addEventListener("click", () => choose(NO_FILTERS));
}

/**
 * @param {Filtered} found
 * @param {Choices} choices
 */
function updateFilterControls({ cases, ofAnyStatus, inLogs, noneNamed }, choices) {
  if (SEARCH.value !== choices.text) SEARCH.value = choices.text;
  const counts = tally(ofAnyStatus);
  for (const button of byId("statuses").querySelectorAll("button")) {
    const status = /** @type {Status} */ (button.dataset.status);
    const count = counts.find((each) => each.status === status)?.count ?? 0;
    button.textContent = `${SIGNS[status]} ${count} ${status}`;
    button.ariaPressed = String(chosenStatuses(choices).includes(status));
    button.classList.toggle("none", count === 0);
  }
  const isFiltered = addressOf(choices) !== addressOf({ ...choices, ...NO_FILTERS });
  // A button that became disabled would lose the focus.
  byId("clear").ariaDisabled = String(!isFiltered);
  ALSO_LOGS.checked = choices.logs !== "";
  byId("also-logs").hidden = noneNamed || inLogs.size === 0;
  byId("also-logs-text").textContent = `Include the ${countedCases(inLogs.size)} with this text only in a log`;

  const cause = chosenCause(choices);
  const cut = choices.text ? LOGS.flat().filter(isCut).length : 0;
  const sentences = [
    cases.length === 0 && isFiltered && "No case matches the filters.",
    cases.length > 0 && isFiltered && `Showing ${cases.length} of ${countedCases(CASES.length)}.`,
    cause && `Only ${cause.text}.`,
    noneNamed && inLogs.size > 0 && "The text was found in logs.",
    cut > 0 && `Logs of which only the end is searched: ${cut}.`,
  ];
  byId("matches").textContent = sentences.filter(Boolean).join(" ");
}
