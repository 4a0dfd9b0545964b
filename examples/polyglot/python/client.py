"""A ThriftTest client on Apache's thrift package. Its exit status says which groups failed."""

import argparse
import ssl
import sys
from typing import Any

from common import HOST, KEYS, PROTOCOLS, TRANSPORTS, parse_flags
from service import SecondService, ThriftTest
from service.ttypes import Insanity, Xception, Xtruct, Xtruct2
from thrift.protocol.TMultiplexedProtocol import TMultiplexedProtocol
from thrift.transport.THttpClient import THttpClient
from thrift.transport.TSocket import TSocket
from thrift.transport.TSSLSocket import TSSLSocket

BASE_TYPES, STRUCTS, CONTAINERS, EXCEPTIONS = 1, 2, 4, 8

XTRUCT = Xtruct("näme", -128, 2**31 - 1, -(2**63))
ECHOES: list[tuple[int, str, object]] = [
    (BASE_TYPES, "testBool", True),
    (BASE_TYPES, "testByte", -128),
    (BASE_TYPES, "testI32", -(2**31)),
    (BASE_TYPES, "testI64", 2**63 - 1),
    (BASE_TYPES, "testDouble", 0.1 + 0.2),
    (BASE_TYPES, "testString", 'a "é" 日本 😀 \\'),
    (BASE_TYPES, "testBinary", bytes(range(256))),
    (STRUCTS, "testStruct", XTRUCT),
    (STRUCTS, "testNest", Xtruct2(1, XTRUCT, 2)),
    (STRUCTS, "testEnum", 5),
    (STRUCTS, "testTypedef", 2**40),
    (CONTAINERS, "testList", list(range(-100, 100))),
    (CONTAINERS, "testSet", {3, -1, 4}),
    (CONTAINERS, "testMap", {1: -1, -2: 2}),
    (CONTAINERS, "testStringMap", {"a": "", "é": "b"}),
]


def connect(flags: argparse.Namespace) -> Any:
    context = ssl.create_default_context(cafile=KEYS / "CA.pem") if flags.ssl else None
    if flags.transport == "http":
        scheme = "https" if context else "http"
        transport = THttpClient(f"{scheme}://{HOST}:{flags.port}/test", ssl_context=context)
    else:
        if context:
            socket = TSSLSocket(HOST, flags.port, ssl_context=context)
        else:
            socket = TSocket(HOST, flags.port)
        transport = TRANSPORTS[flags.transport].getTransport(socket)
    transport.open()
    return PROTOCOLS[flags.protocol].getProtocol(transport)


def main() -> int:
    flags = parse_flags()
    status = 0

    def check(group: int, name: str, received: object, expected: object) -> None:
        nonlocal status
        if received != expected:
            print(f"{name}: expected {expected!r}, received {received!r}")
            status |= group

    protocol = connect(flags)
    if flags.protocol == "multi":
        second = SecondService.Client(TMultiplexedProtocol(protocol, "SecondService"))
        check(BASE_TYPES, "secondtestString", second.secondtestString("a"), 'testString("a")')
        protocol = TMultiplexedProtocol(protocol, "ThriftTest")
    client = ThriftTest.Client(protocol)

    client.testVoid()
    for group, name, value in ECHOES:
        check(group, name, getattr(client, name)(value), value)
    insanity = Insanity({5: 5}, [XTRUCT])
    check(STRUCTS, "testInsanity", client.testInsanity(insanity)[1], {2: insanity, 3: insanity})
    multi = client.testMulti(1, 2, 3, {4: "four"}, 5, 6)
    check(STRUCTS, "testMulti", multi, Xtruct("Hello2", 1, 2, 3))
    check(CONTAINERS, "testMapMap", client.testMapMap(1)[4], {1: 1, 2: 2, 3: 3, 4: 4})
    try:
        thrown = client.testException("Xception")
    except Xception as error:
        thrown = error
    check(EXCEPTIONS, "testException", thrown, Xception(1001, "Xception"))
    check(EXCEPTIONS, "testMultiException", client.testMultiException("", "a").string_thing, "a")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:  # noqa: BLE001
        # Python's own status for this, 1, would read as "base types".
        print(f"could not finish: {error!r}")
        sys.exit(64)
