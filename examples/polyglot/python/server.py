"""A ThriftTest server on Apache's thrift package."""

import ssl
from typing import Any

from common import KEYS, PROTOCOLS, TRANSPORTS
from flags import HOST, parse_flags
from handler import Handler
from service import SecondService, ThriftTest, ttypes
from thrift.server.THttpServer import THttpServer
from thrift.server.TServer import TThreadedServer
from thrift.TMultiplexedProcessor import TMultiplexedProcessor
from thrift.transport.TSocket import TServerSocket
from thrift.transport.TSSLSocket import TSSLServerSocket


def make_processor(multiplexed: bool) -> Any:
    processor = ThriftTest.Processor(Handler(ttypes))
    if not multiplexed:
        return processor
    both = TMultiplexedProcessor()
    both.registerProcessor("ThriftTest", processor)
    both.registerProcessor("SecondService", SecondService.Processor(Handler(ttypes)))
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
