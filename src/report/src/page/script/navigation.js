// Moving between views: the history, and where the focus and the window go.

/** @typedef {{top: number, rows: number, section?: string, changes?: string}} Place */

/** Where the reader was on leaving each entry of the history. @type {Map<number, Place>} */
const PLACES = new Map();
let entry = Math.random();
/** The entry that typing has made. Further letters replace it, so that Back undoes them all. @type {number | undefined} */
let typedEntry;
/** Where the open case was opened from. @type {Place | undefined} */
let opener;

/**
 * @param {Element | null} focused
 * @returns {Place}
 */
function currentPlace(focused = document.activeElement) {
  const changes = focused?.getAttribute("data-changes") ?? undefined;
  return { top: scrollY, rows: listedRows(), section: focused?.closest("section")?.id, changes };
}

/**
 * The link that had the focus, or its like if its section has been built again.
 * @param {Place} place
 */
function linkAt({ rows, section, changes }) {
  growListTo(rows);
  return section ? choiceLinks(byId(section)).find((link) => link.dataset.changes === changes) : undefined;
}

/**
 * @param {Partial<Choices>} changes
 * @param {{isTyped?: boolean, from?: Place}} how
 */
function choose(changes, { isTyped = false, from = currentPlace() } = {}) {
  const address = addressOf({ ...currentChoices(), ...changes });
  if (isTyped && entry === typedEntry) {
    history.replaceState(entry, "", address);
  } else if (address !== addressOf(currentChoices())) {
    PLACES.set(entry, from);
    entry = Math.random();
    typedEntry = isTyped ? entry : undefined;
    history.pushState(entry, "", address);
  }
  return show();
}

/**
 * An open case would lie between the filters and their result, so it is closed.
 * @param {Partial<Choices>} changes
 * @param {{isTyped?: boolean}} how
 */
async function applyFilter(changes, how = {}) {
  await choose({ ...changes, case: "" }, how);
  revealMatches();
}

/** Brings the filters to the top of the window, with their result below, unless that shows already. */
function revealMatches() {
  const { top } = byId("result").getBoundingClientRect();
  if (top < byId("filters").offsetHeight || top > innerHeight / 2) byId("result").scrollIntoView();
}

/**
 * Moves the focus and the window to a section.
 * @param {string} id
 * @param {ScrollLogicalPosition} block
 */
function reveal(id, block = "start") {
  const target = byId(id);
  /** @type {HTMLElement} */ (target.querySelector("[tabindex='-1']") ?? target).focus({ preventScroll: true });
  target.scrollIntoView({ block });
}

/**
 * Goes to the most particular thing that has been asked for.
 * @param {Partial<Choices>} asked
 */
function revealAsked(asked) {
  if (asked.case && byId("case").hasChildNodes()) reveal("case");
  else if (asked.server && !asked.case && byId("pair").hasChildNodes()) reveal("pair", "nearest");
  else if (byId("notice").hasChildNodes()) reveal("notice", "center");
  else if (asked.cause) reveal("matrix");
  else if (asked.text || asked.status) revealMatches();
}

/** @param {HTMLElement} link */
async function follow(link) {
  const [changes, from] = [changesOf(link), currentPlace(link)];
  if (changes.case) opener = from;
  await choose(changes, { from });
  if (changes.case || changes.server || changes.cause) revealAsked(changes);
  else reveal("matrix");
}

async function closeCase() {
  await choose({ case: "" });
  const link = opener && linkAt(opener);
  if (link) link.focus();
  else reveal(byId("pair").hasChildNodes() ? "pair" : "list", "nearest");
}

/** Shows what the address says, after loading, after Back or Forward, or after it was edited. */
async function arrive() {
  typedEntry = undefined;
  entry = history.state ?? Math.random();
  history.replaceState(entry, "");
  await show();
  const place = PLACES.get(entry);
  if (!place) return revealAsked(currentChoices());
  const link = linkAt(place);
  if (link) link.focus();
  else revealAsked(currentChoices());
  scrollTo({ top: place.top });
}

function addNavigation() {
  // The browser would restore the position before the sections have their old heights.
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => {
    PLACES.set(entry, currentPlace());
    arrive();
  });
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[data-changes]");
    if (!(link instanceof HTMLElement) || hasModifier(event)) return;
    event.preventDefault();
    follow(link);
  });
  // The filters stay at the top of a wide window, and must not cover what is scrolled to.
  const filters = byId("filters");
  const noteHeight = () => document.documentElement.style.setProperty("--filters", `${filters.offsetHeight}px`);
  new ResizeObserver(noteHeight).observe(filters);
}
