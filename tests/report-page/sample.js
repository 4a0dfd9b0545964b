// Makes the output folder of a large run, without running it: one shard, which `merge` completes.

import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const RUNNER = process.env.THRIFT_CROSS ?? "thrift-cross";
export const HOSTILE = `</script><img src=x onerror="document.title='broken'"><!-- ]]>`;
/** A name that means something in markup, in an address, in a regex and in a shell. */
export const ODD_CLIENT = "<b>c++ #1?%'";
/** In the middle of a long log of a case that passed, and nowhere else. */
export const NEEDLE = { name: "s5-c5_json_framed-ip", text: "Länge (a+b) differs from that of s19" };
const FLOODED = "s6-c6_json_framed-ip";

const SERVERS = Array.from({ length: 20 }, (_, at) => `s${at}`);
const CLIENTS = [...Array.from({ length: 24 }, (_, at) => `c${at}`), ODD_CLIENT];
const PROTOCOLS = ["binary", "compact", "json", "header", "multi"];
const WAYS = [["buffered", "ip"], ["framed", "ip"], ["http", "ip"], ["http", "ip-ssl"]];

/** @param {string[]} values */
function detailsOf([server, client, protocol, transport]) {
  const [first, second] = [protocol === "binary" && transport === "buffered", server === "s1"];
  if (client === "c3" && transport === "http") return { code: 8, message: "client exited 8: exceptions" };
  if (server === "s7" && protocol === "json") return { code: 2, message: "client exited 2: structs", known_failure: true };
  if (first && second && client === ODD_CLIENT) return { code: 1, message: HOSTILE };
  if (first && second && client === "c1") return { code: 0, known_failure: true };
  if (first && second && client === "c2") {
    const failed = { reason: "first", code: 4, seconds: 1, message: "client exited 4: containers" };
    return { code: 0, retries: 1, attempts: [failed, { reason: "retry", code: 0, seconds: 1 }] };
  }
  return { code: 0 };
}

/**
 * @param {string} name
 * @param {string} role
 */
function logOf(name, role) {
  const lines = ["=== Attempt 1 ===", `${role} of ${name}`, HOSTILE];
  const calls = (/** @type {number} */ count) => "testVoid()\n".repeat(count);
  if (role === "server" && name === NEEDLE.name) lines.push(calls(200), NEEDLE.text, calls(200));
  if (role === "server" && name === FLOODED) lines.push(`${"flood ".repeat(99)}\n`.repeat(2000), "the end of the flood");
  return `${lines.join("\n")}\n`;
}

/**
 * 10,000 cases, of which the 500 of server s19 are skipped.
 * @param {string} scratch
 * @param {string} output
 */
export function writeSample(scratch, output) {
  mkdirSync(join(scratch, "log"), { recursive: true });
  const pairs = SERVERS.flatMap((server) => CLIENTS.map((client) => [server, client]));
  const cases = pairs.flatMap((pair) => PROTOCOLS.flatMap((protocol) => WAYS.map((way) => [...pair, protocol, ...way])));
  const judged = cases.filter(([server]) => server !== "s19");
  const results = judged.map((values) => {
    const name = `${values[0]}-${values[1]}_${values[2]}_${values[3]}-${values[4]}`;
    const logs = { server: `log/${name}_server.log`, client: `log/${name}_client.log` };
    for (const [role, path] of Object.entries(logs)) {
      writeFileSync(join(scratch, path), logOf(name, role));
    }
    const { code, known_failure: known = false } = detailsOf(values);
    return [...values, code === 0, (code === 0) !== known, code, logs];
  });
  const document = {
    platform: "Linux",
    run: { shard: { index: 1, count: 1, total_cases: cases.length, digest: "0" } },
    results,
    details: judged.map((values) => ({ ...detailsOf(values), commands: [0, 1] })),
    skipped: cases.filter(([server]) => server === "s19").map((one) => ({ case: one, reason: "s19 is not built" })),
    commands: ["./server --port=9090", "./client --port=9090"],
  };
  writeFileSync(join(scratch, "results.json"), JSON.stringify(document));
  const merged = spawnSync(RUNNER, ["merge", scratch, "--output-dir", output], { encoding: "utf8" });
  if (merged.stderr !== "") throw new Error(merged.stderr);
}
