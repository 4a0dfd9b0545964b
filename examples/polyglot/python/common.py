"""What the Python server and client share: their flags, and the layers that those select."""

import argparse
from pathlib import Path

from thrift.protocol.TBinaryProtocol import TBinaryProtocolFactory
from thrift.protocol.TCompactProtocol import TCompactProtocolFactory
from thrift.protocol.THeaderProtocol import THeaderProtocolFactory
from thrift.protocol.TJSONProtocol import TJSONProtocolFactory
from thrift.transport.TTransport import TBufferedTransportFactory, TFramedTransportFactory
from thrift.transport.TZlibTransport import TZlibTransportFactory

HOST = "127.0.0.1"
KEYS = Path(__file__).resolve().parent.parent / "keys"

PROTOCOLS = {
    "binary": TBinaryProtocolFactory(),
    "compact": TCompactProtocolFactory(),
    "header": THeaderProtocolFactory(),
    "json": TJSONProtocolFactory(),
    "multi": TBinaryProtocolFactory(),
}
TRANSPORTS = {
    "buffered": TBufferedTransportFactory(),
    "framed": TFramedTransportFactory(),
    "zlib": TZlibTransportFactory(),
}


def parse_flags() -> argparse.Namespace:
    """Other flags are ignored: --zlib repeats --transport=zlib, and --skip is meant for ref."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, default=9090)
    parser.add_argument("--protocol", choices=PROTOCOLS, default="binary")
    parser.add_argument("--transport", choices=[*TRANSPORTS, "http"], default="buffered")
    parser.add_argument("--ssl", action="store_true")
    return parser.parse_known_args()[0]
