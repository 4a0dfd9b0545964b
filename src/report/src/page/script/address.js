// The choices that the page's address holds.

/** @returns {Choices} */
function currentChoices() {
  const address = new URLSearchParams(location.hash.slice(1));
  const get = (/** @type {keyof Choices} */ key) => address.get(key) ?? "";
  const [server, client] = [get("server"), get("client")];
  return { text: get("text"), status: get("status"), cause: get("cause"), server, client, case: get("case") };
}

/**
 * The address of this page with some choices changed.
 * @param {Partial<Choices>} changes
 */
function addressWith(changes) {
  const entries = Object.entries({ ...currentChoices(), ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value !== ""))}`;
}
