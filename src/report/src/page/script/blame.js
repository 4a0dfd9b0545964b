// Whose fault a failure is, and the conversation beside its bytes.

/** @param {Case} one */
function blameView({ blame }) {
  if (!blame) return [];
  const { lines, wrongByte, conversation, capture, example } = blame;
  const [culprit, sentence, ...evidence] = lines;
  const href = (capture ?? "").split("/").slice(1).map(encodeURIComponent).join("/");
  return [
    element("h3", { class: "culprit" }, culprit),
    element("p", {}, sentence),
    ...(conversation.length > 0 ? conversationView(conversation, wrongByte) : []),
    ...(evidence.length > 0 ? [evidenceView(evidence, wrongByte)] : []),
    ...(capture ? [element("p", {}, element("a", { href, download: "" }, "The recording, as pcapng"))] : []),
    ...(example === null ? [] : [element("p", {}, caseLink(CASES[example], {}, "Open the case that was diagnosed"))]),
  ];
}

/** @param {WrongByte} wrongByte */
function markedBytes({ before, byte, after }) {
  return [before, element("mark", { class: "new" }, byte || " (the bytes end here)"), after];
}

/**
 * The line that points at the wrong byte would wrap away from it, so the byte is marked instead.
 * Results that do not say which it is keep that line, and scroll sideways.
 * @param {string[]} lines
 * @param {WrongByte | null} wrongByte
 */
function evidenceView(lines, wrongByte) {
  if (!wrongByte) {
    const pointsAtByte = lines.some((line) => line.trim().startsWith("^"));
    const attributes = { class: "evidence unwrapped", tabindex: "0", role: "region", "aria-label": "The evidence" };
    return element("pre", pointsAtByte ? attributes : { class: "evidence" }, lines.join("\n"));
  }
  const { line, before, byte, after } = wrongByte;
  const above = lines.slice(0, line + 1).join("\n");
  const below = lines.slice(line + 2).map((each) => `\n${each}`);
  const start = above.slice(0, above.length - `${before}${byte}${after}`.length);
  return element("pre", { class: "evidence" }, start, ...markedBytes(wrongByte), ...below);
}

/**
 * @param {Turn[]} turns
 * @param {WrongByte | null} wrongByte
 */
function conversationView(turns, wrongByte) {
  const head = ["From", "Message", "Bytes"].map((title) => element("th", { scope: "col" }, title));
  const hasSeveralConnections = turns.some(({ connection = 1 }) => connection > 1);
  const rows = turns.map((turn) => {
    // The turn may be the other side's, as a call that got no reply is, so its sender is not marked.
    const notice = turn.at_fault ? [element("div", { class: "here" }, `${SIGNS.new} It goes wrong here`)] : [];
    const connection = hasSeveralConnections ? [element("div", { class: "quiet" }, `connection ${turn.connection}`)] : [];
    const bytes = turn.at_fault && wrongByte ? markedBytes(wrongByte) : [turn.bytes ?? ""];
    return element(
      "tr",
      turn.at_fault ? { class: "at-fault" } : {},
      element("td", {}, turn.from, ...connection),
      element("td", {}, ...notice, turn.text),
      element("td", {}, element("code", {}, ...bytes)),
    );
  });
  const table = element("table", {}, element("tr", {}, ...head), ...rows);
  const attributes = { class: "conversation", tabindex: "0", role: "region", "aria-label": "The conversation" };
  const caption = element("p", { class: "quiet" }, "The conversation, recorded in a further attempt:");
  return [caption, element("div", attributes, table)];
}

/** The conversation starts just above the turn at fault, or else at its end. */
function scrollConversation() {
  const box = byId("case").querySelector(".conversation");
  if (!box) return;
  const turn = box.querySelector("tr.at-fault");
  if (turn instanceof HTMLElement) {
    const room = Math.min(box.clientHeight / 3, box.clientHeight - turn.offsetHeight);
    box.scrollTop = turn.offsetTop - Math.max(0, room);
  } else {
    box.scrollTop = box.scrollHeight;
  }
}

/** @param {string} text */
function wordsOf(text) {
  return text.toLowerCase().split(/[^\p{L}\p{N}_]+/u).filter(Boolean);
}

/**
 * For each case, the first line of its blame that has every word of the text. They count only as
 * whole words and on one line, since "rs" is in "first", and every blame speaks of a server.
 * @param {Case[]} cases
 * @param {string} text
 */
function searchBlames(cases, text) {
  /** @type {Map<Case, string>} */
  const found = new Map();
  const wanted = wordsOf(text);
  const hasAll = (/** @type {string[]} */ words) => wanted.every((word) => words.includes(word));
  for (const one of wanted.length > 0 ? cases : []) {
    // The other lines of a blame that is taken from an example only name that example.
    const lines = one.blame?.example === null ? one.blame.lines : one.blame?.lines.slice(0, 2);
    const line = lines?.find((each) => hasAll(wordsOf(each)));
    if (line) found.set(one, line);
  }
  return found;
}
