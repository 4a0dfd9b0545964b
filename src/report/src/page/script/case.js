// One case: its attempts, commands and logs.

/** @param {Choices} choices */
function caseView(choices) {
  const one = chosenCase(choices);
  if (!one) return [];
  const close = element("button", { "aria-label": "Close the case", "aria-keyshortcuts": "Escape" }, "Close");
  close.addEventListener("click", closeCase);
  const strays = (one.strays ?? []).map((stray) =>
    element("p", {}, `The ${stray.left_by} left ${stray.name} behind, which was ended.`),
  );
  return [
    element("div", { class: "title" }, heading(one.name), close),
    element("p", {}, statusTag(one.status), ` ${one.message ?? MEANINGS[one.status]} (${one.seconds} s)`),
    ...checkView(one),
    ...strays,
    ...blameView(one),
    ...attemptsView(one),
    ...commandsView(one),
    ...logsView(one, choices.text),
  ];
}

/** @param {Case} one */
function attemptsView(one) {
  if (!one.attempts) return [];
  const items = one.attempts.map(([reason, seconds, message]) =>
    element("li", {}, `${reason}: ${message || "passed"} (${seconds} s)`),
  );
  return [element("h3", {}, "Attempts"), element("ol", {}, ...items)];
}

/** @param {Case} one */
function commandsView(one) {
  const programs = (one.commands ?? []).flatMap((position, role) => [
    element("h3", {}, `The ${ROLES[role]}'s command`),
    commandBox(`the ${ROLES[role]}'s command`, DATA.commands[position]),
  ]);
  return [element("h3", {}, "Run it again"), commandBox("the rerun command", rerunCommand(one)), ...programs];
}
