// Keeps the sections in step with the page's address.

/** What each section was last built from. @type {Map<string, string>} */
const BUILT_FROM = new Map();

/**
 * Builds a section only if its inputs have changed, so that it keeps its focus and its scrolling.
 * @param {string} id
 * @param {string[]} inputs
 * @param {() => Child[]} view
 */
function update(id, inputs, view) {
  const isStale = BUILT_FROM.get(id) !== JSON.stringify(inputs);
  if (isStale) byId(id).replaceChildren(...view());
  BUILT_FROM.set(id, JSON.stringify(inputs));
  return isStale;
}

/** @type {Promise<void> | undefined} */
let logsUnpacked;

async function show() {
  if (currentChoices().text || currentChoices().case) await (logsUnpacked ??= unpackLogs());
  const choices = currentChoices();
  const found = filtered(choices);
  const filters = [choices.text, choices.logs, choices.status, choices.cause];
  updateFilterControls(found, choices);
  update("notice", Object.values(choices), () => noticeView(choices));
  update("conformance", filters, () => conformanceView(found.cases));
  update("matrix", filters, () => matrixView(found.cases));
  update("pair", [...filters, choices.server, choices.client], () => pairView(found.cases, choices));
  update("list", filters, () => listView(found, choices));
  if (update("case", [choices.case, choices.text], () => caseView(choices))) {
    scrollConversation();
    scrollLogs();
  }
  updateLinks(choices);
  markChosenCells(choices);
}

showHeader();
byId("strict").append(...strictView());
byId("causes").append(...causesView());
byId("changes").append(...changesView());
addFilterControls();
addNavigation();
addShortcuts();
arrive();
