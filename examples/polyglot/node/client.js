// A ThriftTest client on Apache's thrift package. Its exit status says which groups failed.

const { isDeepStrictEqual } = require("node:util");
const Int64 = require("node-int64");
const thrift = require("thrift");
const { host, port, isHttp, isTls, layers, readKeyFile } = require("./common");
const ThriftTest = require("./generated/ThriftTest");
const { Xception, Xtruct, Xtruct2 } = require("./generated/service_types");

const [BASE_TYPES, STRUCTS, CONTAINERS, EXCEPTIONS] = [1, 2, 4, 8];

/** Node's own status for an uncaught error, 1, would read as "base types". */
function giveUp(/** @type {unknown} */ error) {
  console.error("could not finish:", error);
  process.exit(64);
}

function connect() {
  const trust = isTls ? { ca: readKeyFile("CA.pem") } : {};
  if (isHttp) {
    const options = { ...layers, path: "/test", https: isTls, nodeOptions: trust };
    const connection = thrift.createHttpConnection(host, port, options);
    return thrift.createHttpClient(ThriftTest.Client, connection.on("error", giveUp));
  }
  const open = isTls ? thrift.createSSLConnection : thrift.createConnection;
  const connection = open(host, port, { ...layers, ...trust });
  return thrift.createClient(ThriftTest.Client, connection.on("error", giveUp));
}

async function main() {
  const client = connect();
  let status = 0;
  /** @type {(group: number, received: unknown, expected: unknown) => void} */
  const check = (group, received, expected) => {
    if (isDeepStrictEqual(received, expected)) return;
    console.error("expected", expected, "received", received);
    status |= group;
  };
  /** @type {<T>(group: number, method: (thing: T) => unknown, thing: T) => Promise<void>} */
  const echo = async (group, method, thing) =>
    check(group, await method.call(client, thing), thing);

  const long = new Int64("7ffffffffffffffe");
  const xtruct = new Xtruct({
    string_thing: "näme",
    byte_thing: -9,
    i32_thing: 7,
    i64_thing: long,
  });
  await client.testVoid();
  await echo(BASE_TYPES, client.testBool, true);
  await echo(BASE_TYPES, client.testByte, -128);
  await echo(BASE_TYPES, client.testI32, -(2 ** 31));
  await echo(BASE_TYPES, client.testI64, long);
  await echo(BASE_TYPES, client.testDouble, 0.1 + 0.2);
  await echo(BASE_TYPES, client.testString, 'a "é" 日本 😀 \\');
  await echo(BASE_TYPES, client.testBinary, Buffer.from([...Array(256).keys()]));
  await echo(STRUCTS, client.testStruct, xtruct);
  const nest = new Xtruct2({ byte_thing: 1, struct_thing: xtruct, i32_thing: 2 });
  await echo(STRUCTS, client.testNest, nest);
  await echo(STRUCTS, client.testEnum, 5);
  await echo(CONTAINERS, client.testList, [...Array(200).keys()]);
  await echo(CONTAINERS, client.testMap, { 1: -1, 2: -2 });
  await echo(CONTAINERS, client.testStringMap, { a: "", é: "b" });
  check(CONTAINERS, new Set(await client.testSet([3, -1, 4])), new Set([3, -1, 4]));
  check(CONTAINERS, (await client.testMapMap(1))[4], { 1: 1, 2: 2, 3: 3, 4: 4 });
  const thrown = await client.testException("Xception").catch((error) => error);
  check(EXCEPTIONS, thrown instanceof Xception && thrown.errorCode, 1001);
  check(EXCEPTIONS, (await client.testMultiException("", "a")).string_thing, "a");
  return status;
}

// A connection that closes in the middle of a call ends the program with this status.
process.exitCode = 64;
main().then(process.exit, giveUp);
