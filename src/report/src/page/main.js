// Keeps the page in step with its address, so that every view can be linked to and gone back to.

const search = /** @type {HTMLInputElement} */ (byId("search"));

function showHeader() {
  const counts = tally(CASES);
  const failures = counts.find(({ status }) => status === "new")?.count ?? 0;
  const verdict = `${failures || "No"} unexpected failure${failures === 1 ? "" : "s"}`;
  byId("verdict").textContent = verdict;
  byId("verdict").className = failures > 0 ? "new" : DATA.partial ? "interrupted" : "passed";
  document.title = `${verdict} · thrift-cross`;
  byId("facts").append([`${CASES.length} cases`, ...DATA.facts].filter(Boolean).join(" · "));
  byId("facts").after(...DATA.caveats.map((caveat) => element("p", {}, element("strong", {}, caveat))));
  for (const { status, count } of counts) {
    const attributes = { class: status, title: MEANINGS[status], "data-status": status };
    const button = element("button", attributes, `${SIGNS[status]} ${count} ${status}`);
    button.addEventListener("click", () => {
      const chosen = new Set(currentChoices().status.split(",").filter(Boolean));
      if (!chosen.delete(status)) chosen.add(status);
      location.hash = addressWith({ status: [...chosen].join(",") });
    });
    byId("statuses").append(button);
  }
}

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
