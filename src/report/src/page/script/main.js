// Keeps the page in step with its address, so that every view can be linked to and gone back to.

const search = /** @type {HTMLInputElement} */ (byId("search"));

/** @type {Partial<Choices>} */
let shown = {};

function show() {
  const choices = currentChoices();
  const cases = filteredCases(choices);
  if (search.value !== choices.text) search.value = choices.text;
  for (const button of byId("statuses").querySelectorAll("button")) {
    button.ariaPressed = String(choices.status.split(",").includes(button.dataset.status ?? ""));
  }
  byId("matrix").replaceChildren(...matrixView(cases, choices));
  byId("pair").replaceChildren(...pairView(cases, choices));
  byId("list").replaceChildren(...listView(cases));
  const changed = (/** @type {keyof Choices} */ key) => choices[key] !== "" && choices[key] !== shown[key];
  if (choices.case !== shown.case) {
    byId("case").replaceChildren(...caseView(CASES.find((one) => one.name === choices.case)));
    for (const log of byId("case").querySelectorAll(".log")) log.scrollTop = log.scrollHeight;
  }
  if (changed("case")) byId("case").scrollIntoView();
  else if (changed("server") || changed("client")) byId("pair").scrollIntoView({ block: "nearest" });
  else if (changed("cause")) byId("matrix").scrollIntoView();
  shown = choices;
}

showHeader();
byId("causes").append(...causesView());
byId("changes").append(...changesView());
search.addEventListener("input", () => {
  history.replaceState(null, "", addressWith({ text: search.value }));
  show();
});
addEventListener("hashchange", show);
show();
