// The parts that all sections use. All text goes in as text nodes, never as markup.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * A section's heading, which takes the focus when the section is opened.
 * @param {string} title
 */
function heading(title) {
  return element("h2", { tabindex: "-1" }, title);
}

/** @param {Status} status */
function statusTag(status) {
  return element("span", { class: `tag ${status}`, title: MEANINGS[status] }, `${SIGNS[status]} ${status}`);
}

/**
 * @param {Case} one
 * @param {Record<string, string>} attributes
 */
function caseLink(one, attributes = {}, text = one.name) {
  return choiceLink({ server: one.server, client: one.client, case: one.name }, attributes, text);
}

/**
 * @param {string} name Completes "Copy ...".
 * @param {string} command
 */
function commandBox(name, command) {
  const [text, button] = [element("pre", {}, command), element("button", { "aria-live": "polite" })];
  const label = (/** @type {string} */ word) =>
    button.replaceChildren(word, element("span", { class: "unseen" }, ` ${name}`));
  button.addEventListener("click", async () => label((await copy(text)) ? "Copied" : "Selected"));
  button.addEventListener("blur", () => label("Copy"));
  label("Copy");
  return element("div", { class: "command" }, text, button);
}

/** @param {HTMLElement} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
    return true;
  } catch {
    // A page that another machine serves over plain HTTP has no navigator.clipboard.
    getSelection()?.selectAllChildren(text);
    return document.execCommand("copy");
  }
}
