// One case: its attempts, commands and logs.

/** @param {Case | undefined} one */
function caseView(one) {
  if (!one) return [];
  /** @type {Child[]} */
  const parts = [
    element("h2", {}, one.name),
    element("p", {}, statusTag(one.status), ` ${one.message ?? MEANINGS[one.status]} (${one.seconds} s)`),
  ];
  for (const stray of one.strays ?? []) {
    parts.push(element("p", {}, `The ${stray.left_by} left ${stray.name} behind, which was ended.`));
  }
  if (one.attempts) {
    const items = one.attempts.map(([reason, seconds, message]) =>
      element("li", {}, `${reason}: ${message || "passed"} (${seconds} s)`),
    );
    parts.push(element("h3", {}, "Attempts"), element("ol", {}, ...items));
  }
  const commands = one.commands?.map((position, role) => `# ${ROLES[role]}\n${DATA.commands[position]}\n`);
  const script = `${commands?.join("") ?? ""}# the whole case\n${rerunCommand(one)}`;
  parts.push(element("h3", {}, "Commands"), element("pre", {}, script));
  for (const [role, file] of logFiles(one).entries()) {
    const [href, quote] = [encodeURIComponent(file), DATA.quotes[one.position]?.[role]];
    parts.push(
      element("h3", {}, `The ${ROLES[role]}'s log `, element("a", { href }, "(whole file)")),
      quote ? element("pre", { class: "log" }, quote) : element("iframe", { src: href, sandbox: "", title: file }),
    );
  }
  return parts;
}
