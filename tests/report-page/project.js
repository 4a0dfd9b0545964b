// Real runs of a small matrix: the reference peer as "a" and "b", and a client "c" that can fail.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SCRATCH } from "./harness.js";
import { RUNNER } from "./sample.js";

const VALUES = { protocols: ["binary"], transports: ["framed"], sockets: ["ip"] };
const PEER = {
  ...VALUES,
  server: { command: ["thrift-cross-peer", "server"] },
  client: { command: ["thrift-cross-peer", "client"] },
};
export const FAILING = { ...VALUES, name: "c", client: { command: ["sh", "-c", "echo no luck; exit 3"] } };

/** @param {string} name */
export function unbuilt(name) {
  return { ...VALUES, name, client: { command: ["./not-built"] } };
}

export class Project {
  folder = mkdtempSync(join(SCRATCH, "it's a project "));
  output = join(this.folder, "test");

  /**
   * @param {object[]} targets
   * @param {string[]} known
   */
  constructor(targets = [], known = []) {
    mkdirSync(this.output);
    const all = [{ name: "a", ...PEER }, { name: "b", ...PEER }, ...targets];
    writeFileSync(join(this.output, "tests.json"), JSON.stringify(all));
    writeFileSync(join(this.output, "known_failures_Linux.json"), JSON.stringify(known));
  }

  /**
   * @param {number} status
   * @param {string} words
   */
  expect(status, words) {
    const ran = spawnSync(RUNNER, words.split(" "), { cwd: this.folder, encoding: "utf8" });
    assert.equal(ran.status, status, ran.stdout + ran.stderr);
    return this;
  }
}
