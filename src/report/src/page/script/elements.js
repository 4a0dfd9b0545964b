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

/** @param {Status} status */
function statusTag(status) {
  return element("span", { class: `tag ${status}`, title: MEANINGS[status] }, `${SIGNS[status]} ${status}`);
}

/** @param {Case} one */
function caseAddress(one) {
  return addressWith({ server: one.server, client: one.client, case: one.name });
}

/** @param {Case} one */
function caseLink(one) {
  return element("a", { href: caseAddress(one) }, one.name);
}
