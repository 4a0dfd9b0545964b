"""A ThriftTest client on Apache's thrift package. Its exit status says which groups failed."""

import argparse
import ssl
from typing import Any

from calls import BASE_TYPES, call_all, check, exit_with
from common import KEYS, PROTOCOLS, TRANSPORTS
from flags import HOST, parse_flags
from service import SecondService, ThriftTest, ttypes
from thrift.protocol.TMultiplexedProtocol import TMultiplexedProtocol
from thrift.transport.THttpClient import THttpClient
from thrift.transport.TSocket import TSocket
from thrift.transport.TSSLSocket import TSSLSocket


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
    status, protocol = 0, connect(flags)
    if flags.protocol == "multi":
        second = SecondService.Client(TMultiplexedProtocol(protocol, "SecondService"))
        returned = second.secondtestString("a")
        status = check(BASE_TYPES, "secondtestString", returned, 'testString("a")')
        protocol = TMultiplexedProtocol(protocol, "ThriftTest")
    return status | call_all(ThriftTest.Client(protocol), ttypes)


if __name__ == "__main__":
    exit_with(main)
