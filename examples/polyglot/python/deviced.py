"""A product's daemon, which serves the first version of the service in ../device."""

import argparse
from typing import Any

from device import Device
from device.ttypes import Power, Refused, Status
from thrift.protocol.TCompactProtocol import TCompactProtocolFactory
from thrift.server.TServer import TThreadedServer
from thrift.transport.TSocket import TServerSocket
from thrift.transport.TTransport import TFramedTransportFactory


class Handler:
    def status(self) -> Any:
        return Status(name="lamp", power=Power.MAINS, temperatures=[21, 48])

    def reboot(self, delay_s: int | None) -> None:
        if delay_s is not None and delay_s < 0:
            raise Refused(reason="the delay is negative")
        print(f"rebooting in {delay_s} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--listen", required=True, metavar="HOST:PORT")
    host, port = parser.parse_args().listen.split(":")
    server = TThreadedServer(
        Device.Processor(Handler()),
        TServerSocket(host, int(port)),
        TFramedTransportFactory(),
        TCompactProtocolFactory(),
        daemon=True,
    )
    server.serve()


if __name__ == "__main__":
    main()
