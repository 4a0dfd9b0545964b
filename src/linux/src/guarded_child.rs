//! A command of the user's that is no test program, and of which no process outlives the runner.
//!
//! It may need the terminal, so it cannot have a process group of its own by which to be killed.
//! It has a [mark](crate::mark) and a guardian instead.

use crate::guardian::{Guardian, end_marked};
use crate::mark::{self, Token};
use crate::spawn::Environment;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

/// Dropping it kills the process and all that it has started.
pub(crate) struct GuardedChild {
    pub process: Child,
    token: Token,
    _guardian: Guardian,
}

impl GuardedChild {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let token = Token::random();
        let guardian = Guardian::start(token, &Environment::inherited()).map_err(|cause| {
            io::Error::new(cause.kind(), format!("its guardian process did not start: {cause}"))
        })?;
        let mark = token.mark(0);
        let limit = Rlimit { current: Some(mark), ..getrlimit(Resource::Locks) };
        command.env(mark::VARIABLE, mark.to_string());
        // SAFETY: this is one plain system call.
        unsafe {
            command.pre_exec(move || {
                // Where the hard limit forbids this, the variable is the mark.
                let _ = setrlimit(Resource::Locks, limit);
                Ok(())
            })
        };
        Ok(Self { process: command.spawn()?, token, _guardian: guardian })
    }
}

impl Drop for GuardedChild {
    fn drop(&mut self) {
        end_marked(self.token);
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
