// Which cases are shown, and the controls that choose them.

/** @typedef {ReturnType<typeof filtered>} Filtered */

const SEARCH = /** @type {HTMLInputElement} */ (byId("search"));
const ALSO_LOGS = /** @type {HTMLInputElement} */ (byId("logs"));

/**
 * Short words such as "go" are in nearly every log, so the logs count only if no name, message or
 * blame matches, or on request.
 * @param {Choices} choices
 */
function filtered(choices) {
  const candidates = chosenCause(choices)?.failures.map((position) => CASES[position]) ?? CASES;
  const words = choices.text.toLowerCase().split(/\s+/);
  const inBlames = searchBlames(candidates, choices.text);
  const isNamed = (/** @type {Case} */ one) => inBlames.has(one) || words.every((word) => one.searched.includes(word));
  const unnamed = candidates.filter((one) => !isNamed(one));
  const inLogs = searchLogs(unnamed, choices.text);
  const noneNamed = unnamed.length === candidates.length;
  const withLogs = noneNamed || choices.logs !== "";
  const ofAnyStatus = candidates.filter((one) => isNamed(one) || (withLogs && inLogs.has(one)));
  const statuses = chosenStatuses(choices);
  const hasStatus = (/** @type {Case} */ one) => statuses.length === 0 || statuses.includes(one.status);
  const cases = ofAnyStatus.filter(hasStatus);
  const onlyInLogs = [...inLogs.keys()].filter(hasStatus).length;
  const searchedLogs = choices.text ? unnamed.filter(hasStatus).flatMap((one) => LOGS[one.position]) : [];
  return { cases, ofAnyStatus, inBlames, inLogs, noneNamed, onlyInLogs, cutLogs: searchedLogs.filter(isCut).length };
}

/** @param {Choices} choices */
function isFiltered(choices) {
  return addressOf(choices) !== addressOf({ ...choices, ...NO_FILTERS });
}

function addFilterControls() {
  for (const { status } of tally(CASES)) {
    const button = element("button", { class: status, title: MEANINGS[status], "data-status": status });
    button.addEventListener("click", () => {
      const chosen = new Set(chosenStatuses(currentChoices()));
      if (!chosen.delete(status)) chosen.add(status);
      applyFilter({ status: [...chosen].join(",") });
    });
    byId("statuses").append(button);
  }
  SEARCH.addEventListener("input", () => {
    applyFilter(SEARCH.value ? { text: SEARCH.value } : { text: "", logs: "" }, { isTyped: true });
  });
  ALSO_LOGS.addEventListener("change", () => applyFilter({ logs: ALSO_LOGS.checked ? "1" : "" }));
  byId("clear").addEventListener("click", () => choose(NO_FILTERS));
}

/**
 * @param {Filtered} found
 * @param {Choices} choices
 */
function updateFilterControls({ cases, ofAnyStatus, noneNamed, onlyInLogs, cutLogs }, choices) {
  if (SEARCH.value !== choices.text) SEARCH.value = choices.text;
  const counts = tally(ofAnyStatus);
  for (const button of byId("statuses").querySelectorAll("button")) {
    const status = /** @type {Status} */ (button.dataset.status);
    const count = counts.find((each) => each.status === status)?.count ?? 0;
    button.textContent = `${SIGNS[status]} ${count} ${status}`;
    button.ariaPressed = String(chosenStatuses(choices).includes(status));
    button.classList.toggle("none", count === 0);
  }
  // A button that became disabled would lose the focus.
  byId("clear").ariaDisabled = String(!isFiltered(choices));
  ALSO_LOGS.checked = choices.logs !== "";
  byId("also-logs").hidden = noneNamed || onlyInLogs === 0;
  byId("also-logs-text").textContent = `Include the ${countedCases(onlyInLogs)} with this text only in a log`;

  const cause = chosenCause(choices);
  const sentences = [
    cases.length === 0 && isFiltered(choices) && "No case matches the filters.",
    cases.length > 0 && isFiltered(choices) && `Showing ${cases.length} of ${countedCases(CASES.length)}.`,
    cause && `Only ${cause.text}.`,
    noneNamed && onlyInLogs > 0 && "The text was found in logs.",
    cutLogs > 0 && `Logs of which only the end is searched: ${cutLogs}.`,
  ];
  byId("matches").textContent = sentences.filter(Boolean).join(" ");
  byId("to-list").hidden = cases.length === 0 || !isFiltered(choices);
}
