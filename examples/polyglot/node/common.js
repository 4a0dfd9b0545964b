// What the Node server and client share: their flags, and the layers that those select.

const fs = require("node:fs");
const path = require("node:path");
const { parseArgs } = require("node:util");
const thrift = require("thrift");

// Other flags are ignored: --skip is meant for ref.
const { values: flags } = parseArgs({ strict: false });

/** @type {Record<string, import("thrift").TProtocolConstructor>} */
const protocols = {
  binary: thrift.TBinaryProtocol,
  compact: thrift.TCompactProtocol,
  json: thrift.TJSONProtocol,
};

module.exports = {
  host: "127.0.0.1",
  port: Number(flags.port ?? 9090),
  isHttp: flags.transport === "http",
  isTls: Boolean(flags.ssl),
  layers: {
    protocol: protocols[String(flags.protocol ?? "binary")],
    transport: flags.transport === "framed" ? thrift.TFramedTransport : thrift.TBufferedTransport,
  },
  /** @param {string} name */
  readKeyFile: (name) => fs.readFileSync(path.join(__dirname, "..", "keys", name)),
};
