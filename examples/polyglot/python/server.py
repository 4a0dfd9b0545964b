"""A ThriftTest server on Apache's thrift package."""

import ssl
from typing import Any

from common import HOST, KEYS, PROTOCOLS, TRANSPORTS, parse_flags
from service import SecondService, ThriftTest
from service.ttypes import Insanity, Xception, Xception2, Xtruct
from thrift.server.THttpServer import THttpServer
from thrift.server.TServer import TThreadedServer
from thrift.Thrift import TException
from thrift.TMultiplexedProcessor import TMultiplexedProcessor
from thrift.transport.TSocket import TServerSocket
from thrift.transport.TSSLSocket import TSSLServerSocket


class Handler:
    def echo(self, thing: object) -> object:
        return thing

    testBool = testByte = testI32 = testI64 = testDouble = testString = testBinary = echo
    testStruct = testNest = testEnum = testTypedef = echo
    testList = testSet = testMap = testStringMap = echo

    def testVoid(self) -> None:
        pass

    def testOneway(self, seconds: int) -> None:
        pass

    def testMapMap(self, hello: int) -> dict[int, dict[int, int]]:
        return {sign * 4: {sign * n: sign * n for n in range(1, 5)} for sign in (-1, 1)}

    def testInsanity(self, argument: Insanity) -> dict[int, dict[int, Insanity]]:
        return {1: {2: argument, 3: argument}, 2: {6: Insanity()}}

    def testMulti(self, byte: int, i32: int, i64: int, *unused: object) -> Xtruct:
        return Xtruct("Hello2", byte, i32, i64)

    def testException(self, kind: str) -> None:
        if kind == "Xception":
            raise Xception(1001, kind)
        if kind == "TException":
            raise TException(kind)

    def testMultiException(self, kind: str, text: str) -> Xtruct:
        if kind == "Xception":
            raise Xception(1001, "This is an Xception")
        if kind == "Xception2":
            raise Xception2(2002, Xtruct("This is an Xception2"))
        return Xtruct(text)

    def secondtestString(self, thing: str) -> str:
        return f'testString("{thing}")'


def make_processor(multiplexed: bool) -> Any:
    processor = ThriftTest.Processor(Handler())
    if not multiplexed:
        return processor
    both = TMultiplexedProcessor()
    both.registerProcessor("ThriftTest", processor)
    both.registerProcessor("SecondService", SecondService.Processor(Handler()))
    return both


def main() -> None:
    flags = parse_flags()
    processor, protocol = make_processor(flags.protocol == "multi"), PROTOCOLS[flags.protocol]
    cert, key = KEYS / "server.crt", KEYS / "server.key"
    if flags.transport == "http":
        identity = {"cert_file": cert, "key_file": key} if flags.ssl else {}
        THttpServer(processor, (HOST, flags.port), protocol, **identity).serve()
        return
    if flags.ssl:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(cert, key)
        socket = TSSLServerSocket(HOST, flags.port, ssl_context=context)
    else:
        socket = TServerSocket(HOST, flags.port)
    TThreadedServer(processor, socket, TRANSPORTS[flags.transport], protocol, daemon=True).serve()


if __name__ == "__main__":
    main()
