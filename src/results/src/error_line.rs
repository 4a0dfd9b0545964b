//! The line of a program's output that names its error.

use crate::case_log::NOTE_STARTS;
use crate::model::CaseResult;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use thrift_cross_matrix::{CaseId, PerRole, Role};

const MOST_LETTERS: usize = 200;
/// These bound the memory for a program that prints errors without end.
const MOST_USUAL_LINES: usize = 1024;
const MOST_LINES_A_FAILURE: usize = 32;
/// The runner's notes, stack traces, and the totals of test frameworks.
const NO_ERROR_STARTS: [&str; 10] = [
    NOTE_STARTS,
    "at ",
    "File \"",
    "from ",
    "#",
    "Traceback",
    "raise ",
    "throw ",
    "ok ",
    "FAILED (",
];
/// Every run of the service prints these.
const ASKED_FOR: [&str; 4] =
    ["Xception", "is a TException", "testException(", "testMultiException("];
const SURE_WORDS: [&str; 4] = ["panic", "fatal error", "segmentation fault", "what():"];
const LIKELY_WORDS: [&str; 12] = [
    "error",
    "fail",
    "not ok",
    "cannot",
    "can't",
    "could not",
    "not found",
    "not recognized",
    "corrupt",
    "no such",
    "expected",
    "refused",
];

/// The lines that name an exception or a crash, and then those that speak of an error.
fn error_lines(output: &str) -> impl Iterator<Item = String> {
    let mut sure = Vec::new();
    let mut likely = Vec::new();
    for line in output.lines().map(str::trim) {
        let lower_case = line.to_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| lower_case.contains(word));
        if names_exception(line) || has_any(&SURE_WORDS) {
            sure.push(line);
        } else if has_any(&LIKELY_WORDS) {
            likely.push(line);
        }
    }
    let lines = sure.into_iter().chain(likely).filter(|line| may_be_error(line));
    lines.map(|line| line.chars().take(MOST_LETTERS).collect())
}

pub fn looks_like_error(line: &str) -> bool {
    error_lines(line).next().is_some()
}

/// The lines that look like errors, but that a program also prints when all is well.
#[derive(Clone, Debug, Default)]
pub struct UsualLines(HashSet<String>);

impl UsualLines {
    /// Takes the output of a time in which all was well, and gives whether any of it was new.
    pub fn add(&mut self, output: &str) -> bool {
        let known = self.0.len();
        for line in error_lines(output) {
            if self.0.len() >= MOST_USUAL_LINES {
                break;
            }
            self.0.insert(masked(&line));
        }
        self.0.len() > known
    }

    fn has(&self, line: &str) -> bool {
        self.0.contains(&masked(line))
    }

    /// The most telling line of `output` that is not among these.
    pub fn error_line(&self, output: &str) -> Option<String> {
        error_lines(output).find(|line| !self.has(line))
    }
}

/// Keeps the error line of each failure clear of the lines of passes, whichever case ends first.
#[derive(Debug, Default)]
pub(crate) struct ErrorLines {
    programs: HashMap<(Role, Arc<str>), Program>,
}

#[derive(Debug, Default)]
struct Program {
    usual: UsualLines,
    /// Each failure's position among the judged cases, and the lines that may be its error.
    failures: Vec<(usize, Vec<String>)>,
}

impl ErrorLines {
    /// Takes the output of the last of `judged`. Gives whether an earlier case has changed.
    pub fn add(&mut self, judged: &mut [CaseResult], outputs: &PerRole<String>) -> bool {
        let Some(last) = judged.len().checked_sub(1) else { return false };
        let mut has_changed = false;
        for role in Role::BOTH {
            let program = self.programs.entry((role, judged[last].id.target(role).into()));
            let Program { usual, failures } = program.or_default();
            if !judged[last].passed {
                let mut seen = HashSet::new();
                let lines = error_lines(&outputs[role])
                    .filter(|line| !usual.has(line) && seen.insert(masked(line)));
                let lines: Vec<_> = lines.take(MOST_LINES_A_FAILURE).collect();
                if let Some(first) = lines.first() {
                    set_line(&mut judged[last], role, first.clone());
                    failures.push((last, lines));
                }
            } else if usual.add(&outputs[role]) {
                for (position, lines) in failures {
                    let first = lines.first().cloned();
                    lines.retain(|line| !usual.has(line));
                    if lines.first() != first.as_ref() {
                        let line = lines.first().cloned().unwrap_or_default();
                        set_line(&mut judged[*position], role, line);
                        has_changed = true;
                    }
                }
            }
        }
        has_changed
    }

    pub fn usual(&self, id: &CaseId) -> PerRole<UsualLines> {
        PerRole::from_fn(|role| {
            let program = self.programs.get(&(role, id.target(role).into()));
            program.map(|it| it.usual.clone()).unwrap_or_default()
        })
    }
}

fn set_line(case: &mut CaseResult, role: Role, line: String) {
    let mut lines = case.details.error_lines.take().unwrap_or_default();
    lines[role] = line;
    case.details.error_lines = Some(lines).filter(|it| **it != PerRole::default());
}

fn may_be_error(line: &str) -> bool {
    let is_clean_total = ["0 fail", "0 error"].iter().any(|none| {
        line.match_indices(none)
            .any(|(at, _)| !line[..at].ends_with(|it: char| it.is_ascii_digit()))
    });
    !is_clean_total
        && !NO_ERROR_STARTS.iter().any(|start| line.starts_with(start))
        && (line.contains("FAIL") || !ASKED_FOR.iter().any(|words| line.contains(words)))
}

/// As in `ValueError: ...` or `... (LoadError)`.
fn names_exception(line: &str) -> bool {
    let is_a_test = line.contains("testException") || line.contains("testMultiException");
    !is_a_test && ["Error:", "Error)", "Error [", "Exception:"].iter().any(|end| line.contains(end))
}

/// Without what differs from case to case: paths, and ports and other numbers.
pub fn masked(line: &str) -> String {
    let word = |word: &str| {
        if word.starts_with(['/', '\'', '"', '(']) && word.contains('/') {
            return "PATH".into();
        }
        // The digits in a name, such as testI64, are part of it.
        let parts = word.split_inclusive(|letter: char| !letter.is_alphanumeric());
        let part = |part: &str| match part.starts_with(|first: char| first.is_ascii_digit()) {
            true => format!("N{}", part.trim_start_matches(char::is_alphanumeric)),
            false => part.into(),
        };
        parts.map(part).collect::<String>().replace("-N", "N")
    };
    line.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_line(output: &str) -> Option<String> {
        UsualLines::default().error_line(output)
    }

    #[test]
    fn the_error_is_found_above_its_stack_trace_and_the_totals() {
        for (before, error, after) in [
            (
                "ERROR: testI64 (T.testI64)\nTraceback (most recent call last):\n    raise ValueError(x)",
                "ValueError: too large",
                "Ran 20 tests\nFAILED (errors=1)",
            ),
            ("terminate called after throwing an instance of E", "what():  Bad Status", ""),
            (
                "",
                "a.rb:9:in `require': cannot load such file -- native (LoadError)",
                "\tfrom b.rb:3",
            ),
            (
                "    throw err;\n",
                "Error: Cannot find module 'ws'",
                "    at load (a.js:1:2)\nNode.js v20",
            ),
            (
                "testException(\"Xception\") => {1001}\nTException: This is a TException",
                "*** FAILED ***",
                "Min time: 3 us\nAll tests done.",
            ),
        ] {
            assert_eq!(
                error_line(&format!("{before}\n{error}\n{after}\n")).as_deref(),
                Some(error)
            );
        }
        assert_eq!(error_line("testVoid() = void\n20 runs, 0 failures\nAll tests done."), None);
    }

    #[test]
    fn masking_keeps_names_and_drops_ports_paths_and_numbers() {
        let line = "testI64: connect 127.0.0.1:41234 at 0x7ffe '/tmp/a.9' gave -111";
        assert_eq!(masked(line), "testI64: connect N.N.N.N:N at N PATH gave N");
    }
}
