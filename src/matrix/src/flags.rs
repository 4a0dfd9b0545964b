//! What one side of a case is told, and the command line that comes of it.

use crate::address::{Address, SocketKind};
use crate::placeholders::Placeholder;
use crate::role::Role;
use crate::side::{Offers, Side};
use std::collections::BTreeMap;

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
        let mut passed = flags.from_partner.clone();
        if self.gets_generated_flags() {
            flags.generate(address, &mut passed);
        }
        passed.extend_from_slice(flags.added);

        let mut argv = Vec::from_iter(self.command.iter().map(|it| self.fill(it, flags, address)));
        if self.join_args && !passed.is_empty() {
            argv.push(passed.join(" "));
        } else {
            argv.append(&mut passed);
        }
        argv.extend_from_slice(&self.extra_args);
        argv
    }

    /// What is added to the environment that it inherits.
    pub fn environment(&self, flags: &Flags<'_>, address: &Address) -> BTreeMap<String, String> {
        let variables = self.env.iter();
        variables.map(|(name, value)| (name.clone(), self.fill(value, flags, address))).collect()
    }

    fn fill(&self, text: &str, flags: &Flags<'_>, address: &Address) -> String {
        if self.placeholders.is_empty() {
            return text.into();
        }
        Placeholder::fill(text, |placeholder| match placeholder {
            Placeholder::Port => address.port.to_string(),
            // A program that has both kinds of socket learns from this which one to use.
            Placeholder::SocketPath if !flags.has_unix_socket() => String::new(),
            Placeholder::SocketPath => address.path.clone(),
            Placeholder::Protocol => flags.protocol.into(),
            Placeholder::Transport => flags.transport.into(),
        })
    }
}

impl Flags<'_> {
    fn has_unix_socket(&self) -> bool {
        SocketKind::of(self.socket) != SocketKind::Tcp
    }

    /// Adds the flags that Apache's test programs take.
    fn generate(&self, address: &Address, flags: &mut Vec<String>) {
        flags.push(["--protocol=", self.protocol].concat());
        flags.push(["--transport=", self.transport].concat());
        if self.transport == "zlib" {
            flags.push("--zlib".into());
        }
        let socket_flag = match (self.socket, self.role) {
            ("ip-ssl", _) => Some("--ssl"),
            ("abstract", _) => Some("--abstract-namespace"),
            ("domain-socketactivated", Role::Server) => Some("--emulate-socketactivation"),
            _ => None,
        };
        flags.extend(socket_flag.map(String::from));
        if self.has_unix_socket() {
            flags.push(["--domain-socket=", &address.path].concat());
        }
        flags.push(format!("--port={}", address.port));
    }
}
