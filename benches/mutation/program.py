"""The server and the client of examples/polyglot, made fit for a library that may run wild.

They also take the limits and older header clients, so that more checks hold without a mutation.
Each layer is imported only if it is used, since starting Python is most of a check's time.
"""

import resource
import sys
from typing import Any

from calls import EXCEPTIONS, call_all, exit_with
from handler import Handler
from service import ThriftTest, ttypes
from thrift.Thrift import TApplicationException
from thrift.transport import TSocket, TTransport

HOST = "127.0.0.1"
CPU_SECONDS = 4
MEMORY_BYTES = 1 << 30

FLAGS = dict(flag[2:].split("=", 1) for flag in sys.argv[2:] if "=" in flag)
PORT = int(FLAGS["port"])


def protocols() -> Any:
    names = {"string-limit": "string_length_limit", "container-limit": "container_length_limit"}
    limits = {name: int(FLAGS[flag]) for flag, name in names.items() if flag in FLAGS}
    match FLAGS["protocol"]:
        case "binary":
            from thrift.protocol.TBinaryProtocol import TBinaryProtocolFactory

            return TBinaryProtocolFactory(**limits)
        case "compact":
            from thrift.protocol.TCompactProtocol import TCompactProtocolFactory

            return TCompactProtocolFactory(**limits)
        case "json":
            from thrift.protocol.TJSONProtocol import TJSONProtocolFactory

            limits.pop("container_length_limit", None)
            return TJSONProtocolFactory(**limits)
        case _:
            from thrift.protocol.THeaderProtocol import THeaderProtocolFactory
            from thrift.transport.THeaderTransport import THeaderClientType

            kinds = [kind for name, kind in vars(THeaderClientType).items() if name.isupper()]
            return THeaderProtocolFactory(allowed_client_types=kinds)


def transports() -> Any:
    match FLAGS["transport"]:
        case "buffered":
            return TTransport.TBufferedTransportFactory()
        case "framed":
            return TTransport.TFramedTransportFactory()
        case _:
            from thrift.transport.TZlibTransport import TZlibTransportFactory

            return TZlibTransportFactory()


def serve() -> int:
    processor = ThriftTest.Processor(Handler(ttypes))
    if FLAGS["transport"] == "http":
        from thrift.server.THttpServer import THttpServer

        THttpServer(processor, (HOST, PORT), protocols()).serve()
    else:
        from thrift.server.TServer import TThreadedServer

        socket = TSocket.TServerSocket(HOST, PORT)
        TThreadedServer(processor, socket, transports(), protocols(), daemon=True).serve()
    return 0


def refuse_other_addresses(event: str, arguments: tuple[Any, ...]) -> None:
    """A mutant of the HTTP client may make up a host or a port."""
    if event == "socket.getaddrinfo" and arguments[:2] != (HOST, PORT):
        raise ConnectionRefusedError(f"{arguments[:2]} is not the server under test")


def call() -> int:
    sys.addaudithook(refuse_other_addresses)
    if FLAGS["transport"] == "http":
        from thrift.transport.THttpClient import THttpClient

        transport = THttpClient(f"http://{HOST}:{PORT}/test")
    else:
        transport = transports().getTransport(TSocket.TSocket(HOST, PORT))
    transport.open()
    client = ThriftTest.Client(protocols().getProtocol(transport))
    client.testOneway(0)
    status = call_all(client, ttypes)
    try:
        client.testException("TException")
    except TApplicationException:
        return status
    return status | EXCEPTIONS


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    exit_with(serve if sys.argv[1] == "server" else call)
