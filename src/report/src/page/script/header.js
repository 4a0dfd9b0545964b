// What the run came to.

function showHeader() {
  const counts = tally(CASES);
  const { verdict, tone, limits, reasons } = DATA.headline;
  byId("verdict").textContent = [verdict, ...limits].join(", ");
  byId("verdict").className = { good: "passed", doubtful: "flaky", bad: "new" }[tone];
  document.title = `${verdict} · thrift-cross`;
  byId("facts").append([`${CASES.length} cases`, ...DATA.facts].filter(Boolean).join(" · "));
  byId("facts").after(...reasons.map((reason) => element("p", {}, reason)));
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
