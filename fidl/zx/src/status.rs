use rustix::io::Errno;
use std::fmt;

/// A Zircon status code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Status(i32);

macro_rules! statuses {
    ($($name:ident = $raw:literal,)*) => {
        impl Status {
            $(pub const $name: Self = Self($raw);)*

            fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($raw => Some(stringify!($name)),)*
                    _ => None,
                }
            }
        }
    };
}

statuses! {
    NOT_SUPPORTED = -2,
    NO_RESOURCES = -3,
    BAD_HANDLE = -11,
    OUT_OF_RANGE = -14,
    SHOULD_WAIT = -22,
    PEER_CLOSED = -24,
    IO = -40,
}

impl Status {
    /// Status 0 is success, and any other an error.
    pub fn ok(raw: i32) -> Result<(), Self> {
        if raw == 0 { Ok(()) } else { Err(Self(raw)) }
    }

    pub const fn into_raw(self) -> i32 {
        self.0
    }

    pub(crate) fn from_errno(errno: Errno) -> Self {
        match errno {
            Errno::AGAIN => Self::SHOULD_WAIT,
            Errno::PIPE | Errno::CONNRESET | Errno::NOTCONN => Self::PEER_CLOSED,
            Errno::MSGSIZE => Self::OUT_OF_RANGE,
            Errno::BADF | Errno::NOTSOCK => Self::BAD_HANDLE,
            Errno::MFILE | Errno::NFILE | Errno::NOBUFS | Errno::NOMEM => Self::NO_RESOURCES,
            _ => Self::IO,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "status {}", self.0),
        }
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Status({self})")
    }
}

impl std::error::Error for Status {}
