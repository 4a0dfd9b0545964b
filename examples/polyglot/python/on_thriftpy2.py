"""The same server and client on thriftpy2, a library that is not Apache's."""

import sys
from pathlib import Path

import thriftpy2
from calls import call_all, exit_with
from flags import HOST, parse_flags
from handler import Handler
from thriftpy2.protocol import TBinaryProtocolFactory, TCompactProtocolFactory
from thriftpy2.rpc import make_client, make_server
from thriftpy2.thrift import TApplicationException
from thriftpy2.transport import TBufferedTransportFactory, TFramedTransportFactory

PROTOCOLS = {"binary": TBinaryProtocolFactory(), "compact": TCompactProtocolFactory()}
TRANSPORTS = {"buffered": TBufferedTransportFactory(), "framed": TFramedTransportFactory()}


class RaisingHandler(Handler):
    def undeclared(self, message: str) -> Exception:
        """thriftpy2 sends only this kind, and hangs up on any other."""
        error: Exception = TApplicationException(TApplicationException.INTERNAL_ERROR, message)
        return error


def main() -> int:
    flags = parse_flags()
    idl = Path(__file__).parent / "generated" / "service.thrift"
    types = thriftpy2.load(str(idl), module_name="service_thrift")
    layers = {
        "proto_factory": PROTOCOLS[flags.protocol],
        "trans_factory": TRANSPORTS[flags.transport],
    }
    if sys.argv[1] == "client":
        return call_all(
            make_client(types.ThriftTest, HOST, flags.port, timeout=None, **layers), types
        )
    make_server(
        types.ThriftTest, RaisingHandler(types), HOST, flags.port, client_timeout=None, **layers
    ).serve()
    return 0


if __name__ == "__main__":
    exit_with(main)
