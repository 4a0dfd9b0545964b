"""The layers of Apache's package that the flags select, for the server and the client."""

from pathlib import Path

from thrift.protocol.TBinaryProtocol import TBinaryProtocolFactory
from thrift.protocol.TCompactProtocol import TCompactProtocolFactory
from thrift.protocol.THeaderProtocol import THeaderProtocolFactory
from thrift.protocol.TJSONProtocol import TJSONProtocolFactory
from thrift.transport.TTransport import TBufferedTransportFactory, TFramedTransportFactory
from thrift.transport.TZlibTransport import TZlibTransportFactory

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
