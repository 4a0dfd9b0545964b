//! `--stream`: what the programs print, as marked lines under the name of their case.

use std::collections::HashMap;
use thrift_cross_engine::text::printable;
use thrift_cross_engine::{Event, EventKind};
use thrift_cross_matrix::Role;
use thrift_cross_suite::Lines;

#[derive(Default)]
pub struct Streamer {
    open: HashMap<usize, Lines>,
    /// The case whose lines came last, and need no heading to go on.
    current: Option<usize>,
}

impl Streamer {
    /// The lines that this event completes.
    pub fn lines(&mut self, event: &Event<'_>) -> Option<String> {
        let lines = self.open.entry(event.index).or_default();
        match event.kind {
            EventKind::Output { role, bytes, .. } => lines.output(role, bytes),
            EventKind::ProgramEnded { role, .. } => lines.end(role),
            EventKind::AttemptFinished(_) => Role::BOTH.into_iter().for_each(|it| lines.end(it)),
            EventKind::CaseFinished(_) => {
                self.open.remove(&event.index);
                self.current = None;
                return None;
            }
            _ => {}
        }
        let mut text = Some(lines.take()).filter(|text| !text.is_empty())?;
        if self.current.replace(event.index) != Some(event.index) {
            text.splice(..0, format!("==> {}\n", event.case.name()).into_bytes());
        }
        text.extend((!text.ends_with(b"\n")).then_some(b'\n'));
        Some(printable(&text))
    }
}
