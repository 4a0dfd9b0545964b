//! Joins what two programs print into one stream of marked lines, under a cap.

use std::io::BufRead;
use std::mem;
use thrift_cross_engine::text::printable;
use thrift_cross_matrix::{PerRole, Role};
use thrift_cross_results::Truncation;

/// How much of one program's output a stream of one case carries in full.
pub const OUTPUT_CAP: usize = 16 << 20;
/// Past the cap the end is kept too, since that is where a failure is explained.
pub(crate) const TAIL_BYTES: usize = 16 << 10;
/// A line is held until it ends, so that the other program cannot cut it, unless it gets this long.
const HELD_BYTES: usize = 64 << 10;

/// The mark of the Suite's own lines.
pub(crate) const REMARK: &str = "[thrift-cross] ";

fn mark(role: Role) -> &'static [u8] {
    match role {
        Role::Server => b"[server] ",
        Role::Client => b"[client] ",
    }
}

struct Program {
    truncation: Truncation,
    /// The start of a line that has not ended.
    held: Vec<u8>,
}

impl Default for Program {
    fn default() -> Self {
        Self { truncation: Truncation::new(OUTPUT_CAP, TAIL_BYTES), held: Vec::new() }
    }
}

#[derive(Default)]
pub struct Lines {
    programs: PerRole<Program>,
    /// Whose line has been started in the stream, but not ended.
    open: Option<Role>,
    ready: Vec<u8>,
}

impl Lines {
    pub fn output(&mut self, role: Role, bytes: &[u8]) {
        let program = &mut self.programs[role];
        let within = program.truncation.push(bytes);
        let complete = match within.iter().rposition(|&byte| byte == b'\n') {
            Some(last) => last + 1,
            None if program.held.len() + within.len() >= HELD_BYTES => within.len(),
            None => 0,
        };
        if complete > 0 {
            self.release(role);
            self.emit(role, &within[..complete]);
        }
        self.programs[role].held.extend(&within[complete..]);
    }

    /// Passes on what is left of a program's output.
    pub fn end(&mut self, role: Role) {
        self.release(role);
        let (left_out, tail) = self.programs[role].truncation.take_tail();
        if left_out > 0 {
            let cap = OUTPUT_CAP >> 20;
            self.remark(&format!(
                "{left_out} bytes left out: the {role}'s output is past the cap of {cap} MiB"
            ));
        }
        self.emit(role, &tail);
        if self.open == Some(role) {
            self.close_line();
        }
    }

    /// Adds the Suite's own words, which no cap applies to.
    pub(crate) fn remark(&mut self, text: &str) {
        self.close_line();
        for line in printable(text.as_bytes()).lines() {
            self.ready.extend([REMARK, line, "\n"].concat().as_bytes());
        }
    }

    /// The bytes of the stream since the last call.
    pub fn take(&mut self) -> Vec<u8> {
        mem::take(&mut self.ready)
    }

    fn release(&mut self, role: Role) {
        let held = mem::take(&mut self.programs[role].held);
        self.emit(role, &held);
    }

    fn emit(&mut self, role: Role, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.open != Some(role) {
                self.close_line();
                self.ready.extend_from_slice(mark(role));
            }
            // Reading from a slice cannot fail, and finds the line's end faster than a split.
            let _ = bytes.read_until(b'\n', &mut self.ready);
            self.open = (!self.ready.ends_with(b"\n")).then_some(role);
        }
    }

    fn close_line(&mut self) {
        if self.open.take().is_some() {
            self.ready.push(b'\n');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Role::{Client, Server};

    fn text(lines: &mut Lines) -> String {
        String::from_utf8(lines.take()).unwrap()
    }

    #[test]
    fn neither_program_cuts_a_line_of_the_other() {
        let mut lines = Lines::default();
        lines.output(Server, b"one\n\ntw");
        lines.output(Client, b"a\nb");
        assert_eq!(text(&mut lines), "[server] one\n[server] \n[client] a\n");
        lines.output(Server, b"o\n");
        Role::BOTH.into_iter().for_each(|role| lines.end(role));
        assert_eq!(text(&mut lines), "[server] two\n[client] b\n");
    }

    #[test]
    fn an_endless_line_flows_and_is_marked_again_after_a_break() {
        let mut lines = Lines::default();
        let long = "x".repeat(HELD_BYTES);
        lines.output(Server, long.as_bytes());
        lines.output(Server, long.as_bytes());
        assert!(text(&mut lines) == format!("[server] {long}{long}"));
        lines.output(Client, b"a\n");
        lines.output(Server, b"end\n");
        assert_eq!(text(&mut lines), "\n[client] a\n[server] end\n");
    }

    #[test]
    fn the_cap_is_each_programs_own_and_every_byte_is_accounted_for() {
        let notice = "\n[thrift-cross] 7 bytes left out: the server's output is past the cap of 16 MiB\n[server] ";
        for (extra, between) in [(0, ""), (7, notice)] {
            let mut lines = Lines::default();
            let head = "h".repeat(OUTPUT_CAP);
            let tail = "t".repeat(TAIL_BYTES);
            let printed = [&head[..], &"-".repeat(extra), &tail].concat();
            printed.as_bytes().chunks(50_000).for_each(|piece| lines.output(Server, piece));
            lines.end(Server);
            lines.output(Client, b"heard\n");
            assert!(
                text(&mut lines) == format!("[server] {head}{between}{tail}\n[client] heard\n")
            );
        }
    }
}
