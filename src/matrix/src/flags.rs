//! What one side of a case is told, and the command line that comes of it.

use crate::address::{Address, SocketKind};
use crate::role::Role;
use crate::side::{Offers, Side};

/// All that a side's command line takes from its case and from the user.
#[derive(Clone, Debug)]
pub struct Flags<'a> {
    pub role: Role,
    pub protocol: &'a str,
    pub transport: &'a str,
    pub socket: &'a str,
    /// What the reference peer is told of the other side, and that side's `remote_args`.
    pub from_partner: Vec<String>,
    /// They follow the generated arguments, and are joined with them under `join_args`.
    pub added: &'a [String],
}

impl Side {
    /// Whether its `tests.json` lists this protocol, transport and socket for it.
    pub fn takes(&self, flags: &Flags<'_>) -> bool {
        let lists =
            |offers: &Offers, value: &str| offers.values().flatten().any(|it| **it == *value);
        lists(&self.protocols, flags.protocol)
            && lists(&self.transports, flags.transport)
            && self.sockets.contains(flags.socket)
    }

    /// Its command line, with `argv[0]` as written.
    pub fn argv(&self, flags: &Flags<'_>, address: &Address) -> Vec<String> {
        let mut generated = flags.from_partner.clone();
        generated.push(["--protocol=", flags.protocol].concat());
        generated.push(["--transport=", flags.transport].concat());
        if flags.transport == "zlib" {
            generated.push("--zlib".into());
        }
        let socket_flag = match (flags.socket, flags.role) {
            ("ip-ssl", _) => Some("--ssl"),
            ("abstract", _) => Some("--abstract-namespace"),
            ("domain-socketactivated", Role::Server) => Some("--emulate-socketactivation"),
            _ => None,
        };
        generated.extend(socket_flag.map(String::from));
        if SocketKind::of(flags.socket) != SocketKind::Tcp {
            generated.push(["--domain-socket=", &address.path].concat());
        }
        generated.push(format!("--port={}", address.port));
        generated.extend_from_slice(flags.added);

        let mut argv = self.command.clone();
        if self.join_args {
            argv.push(generated.join(" "));
        } else {
            argv.append(&mut generated);
        }
        argv.extend_from_slice(&self.extra_args);
        argv
    }
}
