//! How a process ended.

use std::fmt;

const SIGILL: i32 = 4;
const SIGBUS: i32 = 7;
const SIGKILL: i32 = 9;
const SIGSEGV: i32 = 11;

/// Linux's numbering, from 1.
const SIGNAL_NAMES: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
    "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG",
    "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS",
];

// Zircon's ZX_TASK_RETCODE_*_KILL.
const ZIRCON_SYSCALL_KILL: i32 = -1024;
const ZIRCON_OOM_KILL: i32 = -1025;
const ZIRCON_POLICY_KILL: i32 = -1026;
const ZIRCON_VDSO_KILL: i32 = -1027;
const ZIRCON_EXCEPTION_KILL: i32 = -1028;
const ZIRCON_CRITICAL_PROCESS_KILL: i32 = -1029;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// Killed by the kernel for lack of memory.
    OutOfMemory,
    /// Killed on request, on a system without signals.
    Killed,
    /// Ended by Zircon for a fault, with this return code.
    Faulted(i32),
}

impl Ending {
    pub const SEGMENTATION_FAULT: Self = Ending::Signalled(SIGSEGV);

    /// Reads the return code of a Zircon process.
    pub fn from_zircon(return_code: i64) -> Self {
        // Saturating, so that no large code is cut down to a pass.
        match return_code.clamp(i32::MIN.into(), i32::MAX.into()) as i32 {
            ZIRCON_SYSCALL_KILL => Ending::Killed,
            ZIRCON_OOM_KILL => Ending::OutOfMemory,
            code @ ZIRCON_CRITICAL_PROCESS_KILL..=ZIRCON_POLICY_KILL => Ending::Faulted(code),
            code => Ending::Exited(code),
        }
    }

    /// The exit status, or a negative number for an ending that the process did not choose.
    pub fn code(self) -> i32 {
        match self {
            Ending::Exited(code) | Ending::Faulted(code) => code,
            Ending::Signalled(signal) => -signal,
            Ending::OutOfMemory => -SIGKILL,
            Ending::Killed => ZIRCON_SYSCALL_KILL,
        }
    }

    /// A shell or the loader exits so when it cannot execute what a script names.
    pub(crate) fn means_not_executable(self) -> bool {
        matches!(self, Ending::Exited(126 | 127))
    }

    /// Of a bad access or instruction. Zircon gives a crash and an abort the same code, so there
    /// neither counts.
    pub(crate) fn is_crash(self) -> bool {
        matches!(self, Ending::Signalled(SIGILL | SIGBUS | SIGSEGV))
    }

    /// Whether a server may end like this after it was told to stop with `signal`.
    pub(crate) fn is_good_after(self, signal: Option<i32>) -> bool {
        match (self, signal) {
            (Ending::Exited(0), _) | (Ending::Killed, None) => true,
            (Ending::Signalled(by), Some(signal)) => by == signal,
            (Ending::Exited(status), Some(signal)) => status == 128 + signal,
            _ => false,
        }
    }
}

/// Completes a sentence that starts with the program: "exited 3".
impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ending::Exited(status) => write!(formatter, "exited {status}"),
            Ending::Signalled(signal) => write!(formatter, "was killed by {}", Signal(signal)),
            Ending::OutOfMemory => formatter.write_str("was killed for lack of memory"),
            Ending::Killed => formatter.write_str("was killed"),
            Ending::Faulted(code) => {
                let what = match code {
                    ZIRCON_POLICY_KILL => "broke a job policy",
                    ZIRCON_VDSO_KILL => "made an invalid system call",
                    ZIRCON_EXCEPTION_KILL => "crashed",
                    _ => "was ended with a critical process",
                };
                write!(formatter, "{what} (return code {code})")
            }
        }
    }
}

/// Shows a signal by number and name.
pub struct Signal(pub i32);

impl fmt::Display for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = usize::try_from(self.0).ok().and_then(|number| number.checked_sub(1));
        match index.and_then(|index| SIGNAL_NAMES.get(index)) {
            Some(name) => write!(formatter, "signal {} (SIG{name})", self.0),
            None => write!(formatter, "signal {}", self.0),
        }
    }
}
