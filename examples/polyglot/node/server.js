// A ThriftTest server on Apache's thrift package.

const thrift = require("thrift");
const { host, port, isHttp, isTls, layers, readKeyFile } = require("./common");
const ThriftTest = require("./generated/ThriftTest");
const { Insanity, Xception, Xception2, Xtruct } = require("./generated/service_types");

const echoed = `testBool testByte testI32 testI64 testDouble testString testBinary testStruct
  testNest testEnum testTypedef testList testSet testMap testStringMap`.split(/\s+/);

/** @param {number[]} keys */
const identity = (keys) => Object.fromEntries(keys.map((key) => [key, key]));

/** @param {string} string_thing */
const xtruct = (string_thing) => Object.assign(new Xtruct(), { string_thing });

// The generated code expects a callback of any handler that does not name all its arguments.
/** @type {Record<string, (...args: any[]) => unknown>} */
const handler = {
  ...Object.fromEntries(echoed.map((name) => [name, (/** @type {unknown} */ thing) => thing])),
  testVoid() {},
  testOneway(_seconds) {},
  testMapMap: (_hello) => ({ "-4": identity([-4, -3, -2, -1]), 4: identity([1, 2, 3, 4]) }),
  testInsanity: (argument) => ({ 1: { 2: argument, 3: argument }, 2: { 6: new Insanity() } }),
  testMulti: (byte_thing, i32_thing, i64_thing, _names, _number, _user) =>
    new Xtruct({ string_thing: "Hello2", byte_thing, i32_thing, i64_thing }),
  testException(kind) {
    if (kind === "Xception") throw new Xception({ errorCode: 1001, message: kind });
    if (kind === "TException") throw new Error(kind);
  },
  testMultiException(kind, text) {
    const message = `This is an ${kind}`;
    if (kind === "Xception") throw new Xception({ errorCode: 1001, message });
    if (kind === "Xception2") {
      throw new Xception2({ errorCode: 2002, struct_thing: xtruct(message) });
    }
    return xtruct(text);
  },
  boolToText: (thing) => String(thing),
  textToBool: (text) => text === "true",
  boolListToText: (thing) => thing.join(","),
  textToBoolList: (text) => text.split(",").map((/** @type {string} */ word) => word === "true"),
  i16ToText: (thing) => String(thing),
  textToI16: (text) => Number(text),
  i64ToText: (thing) => String(thing.toBuffer().readBigInt64BE()),
  textToI64: (text) => Number(text),
  doubleToText: (thing) => String(thing),
  textToDouble: (text) => Number(text),
  binaryToText: (thing) => thing.toString("hex"),
  textToBinary: (text) => Buffer.from(text, "hex"),
};

const tls = isTls ? { cert: readKeyFile("server.crt"), key: readKeyFile("server.key") } : undefined;
const web = { services: { "/test": { ...layers, processor: ThriftTest, handler } }, tls };
const server = isHttp
  ? thrift.createWebServer(web)
  : thrift.createServer(ThriftTest, handler, { ...layers, tls });
server.on("error", console.error);
server.listen(port, host);
