//! `{port}` and its like, with which a side's `command` and `env` take the values of a case.

use crate::address::SocketKind;
use crate::role::Role;
use crate::side::{Offers, Side};
use crate::source::quote;
use regex_lite::{Captures, Regex};
use std::collections::BTreeSet;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Placeholder {
    Port,
    SocketPath,
    Protocol,
    Transport,
}

#[derive(Debug, thiserror::Error)]
pub enum PlaceholderError {
    #[error("the program's own name, {0}, cannot hold a placeholder; write a target for each")]
    InProgram(String),
    #[error(
        "the {role} has the socket {socket}, but is never told its address; \
         put {{{placeholder}}} into its command or env"
    )]
    AddressNotTold { role: Role, socket: String, placeholder: &'static str },
    #[error(
        "the client has several {kind}s, but gets no generated flags and so is never told which \
         to use; put {{{kind}}} into its command or env"
    )]
    ValueNotTold { kind: &'static str },
    #[error(
        "the client has the sockets {0} and {1}, but gets no generated flags and so cannot tell \
         them apart; write a target for each"
    )]
    SocketNotTold(String, String),
}

/// The first two forms are a shell's and a template's. They are matched so that they stay whole.
static BRACES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{\w+\}|\{\{\w+\}\}|\{(\w+)\}").expect("the pattern is a valid one")
});

impl Placeholder {
    fn name(self) -> &'static str {
        match self {
            Self::Port => "port",
            Self::SocketPath => "socket_path",
            Self::Protocol => "protocol",
            Self::Transport => "transport",
        }
    }

    fn of(braces: &Captures<'_>) -> Option<Self> {
        let name = braces.get(1)?.as_str();
        let all = [Self::Port, Self::SocketPath, Self::Protocol, Self::Transport];
        all.into_iter().find(|placeholder| placeholder.name() == name)
    }

    pub fn all_in<'a>(texts: impl IntoIterator<Item = &'a String>) -> BTreeSet<Self> {
        let texts = texts.into_iter().filter(|text| text.contains('{'));
        texts.flat_map(|text| BRACES.captures_iter(text)).filter_map(|it| Self::of(&it)).collect()
    }

    pub fn fill(text: &str, value: impl Fn(Self) -> String) -> String {
        let replace = |it: &Captures<'_>| Self::of(it).map_or_else(|| it[0].to_owned(), &value);
        BRACES.replace_all(text, replace).into_owned()
    }
}

/// Refuses a side that would run alike in two cases, since one of them would pass untested. A
/// server may detect its client's protocol, and fails where it does not.
pub(crate) fn check_side(side: &Side, role: Role) -> Result<(), PlaceholderError> {
    if !Placeholder::all_in(&side.command[..1]).is_empty() {
        return Err(PlaceholderError::InProgram(quote(&side.command[0])));
    }
    if side.gets_generated_flags() {
        return Ok(());
    }
    let is_tcp = |socket: &str| SocketKind::of(socket) == SocketKind::Tcp;
    for (position, socket) in side.sockets.iter().enumerate() {
        let address = if is_tcp(socket) { Placeholder::Port } else { Placeholder::SocketPath };
        if !side.placeholders.contains(&address) {
            let socket = quote(socket);
            return Err(PlaceholderError::AddressNotTold {
                role,
                socket,
                placeholder: address.name(),
            });
        }
        let mut earlier = side.sockets.iter().take(position);
        if role == Role::Client
            && let Some(other) = earlier.find(|other| is_tcp(other) == is_tcp(socket))
        {
            return Err(PlaceholderError::SocketNotTold(quote(other), quote(socket)));
        }
    }
    let has_several = |offers: &Offers| BTreeSet::from_iter(offers.values().flatten()).len() > 1;
    let values =
        [(Placeholder::Protocol, &side.protocols), (Placeholder::Transport, &side.transports)];
    for (placeholder, offers) in values {
        if role == Role::Client && has_several(offers) && !side.placeholders.contains(&placeholder)
        {
            return Err(PlaceholderError::ValueNotTold { kind: placeholder.name() });
        }
    }
    Ok(())
}
