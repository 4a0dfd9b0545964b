// Using the page by keyboard alone.

/** @param {HTMLAnchorElement} link */
function makeTabStop(link) {
  link.closest("table")?.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  link.tabIndex = 0;
}

/**
 * Makes a table of links one stop for Tab, with the arrow keys, Home and End inside it.
 * @param {HTMLTableElement} table
 */
function addArrowKeys(table) {
  const rows = [...table.tBodies[0].rows].map(choiceLinks);
  for (const link of rows.flat()) link.tabIndex = -1;
  makeTabStop(rows[0][0]);
  table.addEventListener("focusin", ({ target }) => target instanceof HTMLAnchorElement && makeTabStop(target));
  table.addEventListener("keydown", (event) => {
    const link = event.target;
    if (!(link instanceof HTMLAnchorElement) || hasModifier(event)) return;
    const down = rows.findIndex((row) => row.includes(link));
    const [row, across] = [rows[down], rows[down].indexOf(link)];
    const distance = (/** @type {Element} */ other) =>
      Math.abs(other.getBoundingClientRect().x - link.getBoundingClientRect().x);
    // Rows have gaps, and no link may be out of reach.
    const nearest = (links = row) => [...links].sort((a, b) => distance(a) - distance(b))[0];
    /** @type {Record<string, (() => HTMLElement | undefined) | undefined>} */
    const moves = {
      ArrowLeft: () => row[across - 1],
      ArrowRight: () => row[across + 1],
      ArrowUp: () => nearest(rows[down - 1]),
      ArrowDown: () => nearest(rows[down + 1]),
      Home: () => row[0],
      End: () => row.at(-1),
    };
    const move = moves[event.key];
    if (!move) return;
    event.preventDefault();
    focusCell(move() ?? link);
  });
}

/**
 * A browser takes a cell that lies under the grid's labels for one that shows.
 * @param {HTMLElement} link
 */
function focusCell(link) {
  const corner = link.closest("table")?.querySelector("th");
  const box = /** @type {HTMLElement} */ (link.closest(".scrolls"));
  box.style.scrollPadding = `${corner?.offsetHeight}px 0 0 ${corner?.offsetWidth}px`;
  link.focus({ preventScroll: true });
  link.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** @param {KeyboardEvent | MouseEvent} event */
function hasModifier(event) {
  return event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
}

function addShortcuts() {
  for (const button of document.querySelectorAll("button")) {
    const { to } = button.dataset;
    if (to) button.addEventListener("click", () => reveal(to));
  }
  byId("case").addEventListener("keydown", (event) => event.key === "Escape" && closeCase());
}
