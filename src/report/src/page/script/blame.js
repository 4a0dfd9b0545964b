// Whose fault a failure is, and the conversation beside its bytes.

/** @param {Case} one */
function blameView(one) {
  if (!one.blame) return [];
  const { lines, conversation, capture } = one.blame;
  const [culprit, sentence, ...evidence] = lines;
  const href = (capture ?? "").split("/").slice(1).map(encodeURIComponent).join("/");
  return [
    element("h3", { class: "culprit" }, culprit),
    element("p", {}, sentence),
    ...(evidence.length > 0 ? [element("pre", { class: "evidence" }, evidence.join("\n"))] : []),
    ...(conversation.length > 0 ? [conversationView(conversation)] : []),
    ...(capture ? [element("p", {}, element("a", { href, download: "" }, "The recording, as pcapng"))] : []),
  ];
}

/** @param {Turn[]} turns */
function conversationView(turns) {
  const head = ["From", "Message", "Bytes"].map((title) => element("th", { scope: "col" }, title));
  const rows = turns.map((turn) =>
    element(
      "tr",
      turn.at_fault ? { class: "at-fault" } : {},
      element("td", {}, turn.at_fault ? `${SIGNS.new} ${turn.from}` : turn.from),
      element("td", {}, turn.text),
      element("td", {}, element("code", {}, turn.bytes ?? "")),
    ),
  );
  const table = element("table", { class: "conversation" }, element("tr", {}, ...head), ...rows);
  return element("details", { open: "" }, element("summary", {}, "The conversation"), table);
}
