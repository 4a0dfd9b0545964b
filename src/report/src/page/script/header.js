// What the run came to.

const TONES = { good: "passed", doubtful: "flaky", bad: "new" };

function showHeader() {
  const { verdict, tone, limits, reasons } = DATA.headline;
  byId("verdict").textContent = verdict;
  byId("verdict").className = TONES[tone];
  byId("verdict").after(...limits.flatMap((limit) => [" ", element("span", { class: "limit" }, limit)]));
  document.title = [verdict, ...limits, "thrift-cross"].join(" · ");
  byId("facts").append([countedCases(CASES.length), ...DATA.facts].filter(Boolean).join(" · "));
  byId("facts").after(...reasons.map((reason) => element("p", {}, reason)));
}

function strictView() {
  const cases = DATA.headline.strictFailures.map((position) => CASES[position]);
  if (cases.length === 0) return [];
  return [heading("Passes that --strict refuses"), caseTable(cases, (one) => [MEANINGS[one.status]])];
}
