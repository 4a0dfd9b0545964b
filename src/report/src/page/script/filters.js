// Which cases are shown.

/** @param {Choices} choices */
function filteredCases(choices) {
  const words = choices.text.toLowerCase().split(/\s+/);
  const statuses = choices.status.split(",");
  const cause = chosenCause(choices);
  return (cause ? cause.failures.map((position) => CASES[position]) : CASES).filter(
    (one) =>
      (choices.status === "" || statuses.includes(one.status)) &&
      words.every((word) => one.searched.includes(word)),
  );
}

/**
 * @param {Choices} choices
 * @returns {Cause | undefined}
 */
function chosenCause(choices) {
  return DATA.causes[Number(choices.cause) - 1];
}
