// A product's host tool, built from either version of the service in ../device.
// Usage: node host.js VERSION PORT

const assert = require("node:assert");
const thrift = require("thrift");

const [version, port] = process.argv.slice(2);
const Device = require(`./generated/device-${version}/Device`);

async function main() {
  const layers = { transport: thrift.TFramedTransport, protocol: thrift.TCompactProtocol };
  const connection = thrift.createConnection("127.0.0.1", Number(port), layers);
  /** @type {any} */
  const device = thrift.createClient(Device, connection);
  const status = await device.status();
  assert.deepStrictEqual([status.name, status.temperatures], ["lamp", [21, 48]]);
  await device.reboot(30);
}

// A connection that closes in the middle of a call ends the program with this status.
process.exitCode = 1;
main().then(() => process.exit(0));
