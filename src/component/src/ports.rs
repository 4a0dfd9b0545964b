//! Gives each server a port, and finds out by connecting whether it listens there.
//!
//! A server sees a probe as a client that hangs up without a word, which Apache's own runner asks
//! of it too. It gets no second one at an address that has answered.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::Range;
use thrift_cross_engine::Listener;

/// Below the netstack's ephemeral ports, so that no outgoing connection, a probe included, can
/// take a server's port or connect to itself.
const PORTS: Range<u16> = 10_000..32_000;

/// Opens a TCP connection and closes it again, within a limited time.
pub trait Connect: AsyncFn(SocketAddr) -> io::Result<()> {}

impl<F: AsyncFn(SocketAddr) -> io::Result<()>> Connect for F {}

pub struct Ports {
    next: Cell<u16>,
}

impl Ports {
    pub fn new() -> Self {
        Self { next: Cell::new(PORTS.start) }
    }

    /// The next port that `claim` finds free, so that whatever answers there later is the server.
    /// The first call also waits for the netstack to start, which thus counts against no limit.
    pub async fn reserve<T>(
        &self,
        claim: impl AsyncFn(u16) -> io::Result<T>,
    ) -> io::Result<(u16, T)> {
        for _ in PORTS {
            let port = self.next.get();
            self.next.set(if port + 1 == PORTS.end { PORTS.start } else { port + 1 });
            match claim(port).await {
                Ok(claim) => return Ok((port, claim)),
                Err(cause) if cause.kind() == ErrorKind::AddrInUse => {}
                Err(cause) => {
                    let hint = "does the package have its netstack?";
                    return Err(io::Error::new(
                        cause.kind(),
                        format!("cannot bind a port: {cause}; {hint}"),
                    ));
                }
            }
        }
        Err(io::Error::new(ErrorKind::AddrInUse, "something listens on every port"))
    }
}

/// What is known of one server's listeners.
#[derive(Default)]
pub struct Probe {
    ipv4: Cell<bool>,
    ipv6: Cell<bool>,
}

impl Probe {
    /// Clients are sent to 127.0.0.1, so `::1` is asked only to explain why that does not answer.
    pub async fn listeners(&self, port: u16, connect: impl Connect) -> io::Result<Vec<Listener>> {
        let ipv4 = (Ipv4Addr::LOCALHOST, port).into();
        let ipv6 = (Ipv6Addr::LOCALHOST, port).into();
        if !self.ipv4.get() {
            self.ipv4.set(answers(ipv4, &connect).await?);
        }
        if !self.ipv4.get() && !self.ipv6.get() && connect(ipv6).await.is_ok() {
            self.ipv6.set(true);
            // One socket for both may have opened between the two probes. Were that only seen
            // after a client had failed, the client would get a second try.
            self.ipv4.set(answers(ipv4, &connect).await?);
        }
        let found = [(ipv4, &self.ipv4), (ipv6, &self.ipv6)].into_iter().filter(|it| it.1.get());
        Ok(found.map(|(address, _)| Listener { address: Some(address), ours: true }).collect())
    }
}

async fn answers(address: SocketAddr, connect: &impl Connect) -> io::Result<bool> {
    let Err(cause) = connect(address).await else { return Ok(true) };
    match cause.kind() {
        ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset | ErrorKind::TimedOut => {
            Ok(false)
        }
        kind => Err(io::Error::new(kind, format!("cannot connect to {address}: {cause}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ErrorKind::{ConnectionRefused, NetworkUnreachable, PermissionDenied, TimedOut};
    use futures::executor::block_on;
    use std::cell::RefCell;

    const IPV4: &str = "127.0.0.1:10000";
    const IPV6: &str = "[::1]:10000";
    const ANSWERS: Option<ErrorKind> = None;
    const REFUSES: Option<ErrorKind> = Some(ConnectionRefused);

    /// A network that expects exactly these connections, in this order.
    struct Network(RefCell<Vec<(&'static str, Option<ErrorKind>)>>);

    impl Network {
        fn expecting<const N: usize>(connections: [(&'static str, Option<ErrorKind>); N]) -> Self {
            Self(RefCell::new(connections.into()))
        }

        fn connect(&self) -> impl Connect {
            async |address: SocketAddr| {
                let (expected, error) = self.0.borrow_mut().remove(0);
                assert_eq!(address.to_string(), expected);
                error.map_or(Ok(()), |kind| Err(kind.into()))
            }
        }

        /// What each of `N` looks at one server finds.
        fn looks<const N: usize>(self) -> [Vec<String>; N] {
            let probe = Probe::default();
            let found = [(); N].map(|()| block_on(probe.listeners(10_000, self.connect())));
            assert_eq!(self.0.take(), []);
            found.map(|it| it.unwrap().iter().map(|it| it.address.unwrap().to_string()).collect())
        }
    }

    #[test]
    fn a_server_that_listens_is_connected_to_once() {
        let network = Network::expecting([(IPV4, REFUSES), (IPV6, REFUSES), (IPV4, ANSWERS)]);
        assert_eq!(network.looks(), [vec![], vec![IPV4], vec![IPV4]]);
    }

    #[test]
    fn a_socket_for_both_that_opens_between_two_probes_is_seen_whole() {
        let network = Network::expecting([(IPV4, REFUSES), (IPV6, ANSWERS), (IPV4, ANSWERS)]);
        assert_eq!(network.looks(), [[IPV4, IPV6], [IPV4, IPV6]]);
    }

    #[test]
    fn a_server_on_ipv6_alone_is_asked_for_ipv4_again() {
        let first = [(IPV4, REFUSES), (IPV6, ANSWERS), (IPV4, REFUSES)];
        let network = Network::expecting([first[0], first[1], first[2], (IPV4, ANSWERS)]);
        assert_eq!(network.looks(), [vec![IPV6], vec![IPV4, IPV6]]);
    }

    #[test]
    fn silence_and_a_lack_of_ipv6_mean_not_yet() {
        let network =
            Network::expecting([(IPV4, Some(TimedOut)), (IPV6, Some(NetworkUnreachable))]);
        assert_eq!(network.looks(), [Vec::<String>::new()]);
    }

    #[test]
    fn a_missing_netstack_is_an_error() {
        let denied = async |_| Err::<(), _>(PermissionDenied.into());
        assert_eq!(
            block_on(Ports::new().reserve(denied)).unwrap_err().to_string(),
            "cannot bind a port: permission denied; does the package have its netstack?"
        );
    }

    #[test]
    fn ports_go_round_and_one_that_is_taken_is_passed_over() {
        let free_from = |first| {
            async move |port| if port < first { Err(ErrorKind::AddrInUse.into()) } else { Ok(()) }
        };
        let ports = Ports { next: Cell::new(PORTS.end - 1) };
        let given = [(); 3].map(|()| block_on(ports.reserve(free_from(10_001))).unwrap().0);
        assert_eq!(given, [31_999, 10_001, 10_002]);
        let error = block_on(ports.reserve(free_from(PORTS.end))).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::AddrInUse);
    }
}
