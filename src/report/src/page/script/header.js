// What the run came to.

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
