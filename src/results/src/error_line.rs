//! The line of a program's output that names its error.

use crate::case_log::NOTE_STARTS;

const MOST_LETTERS: usize = 200;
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
const LIKELY_WORDS: [&str; 10] = [
    "error",
    "fail",
    "not ok",
    "cannot",
    "can't",
    "could not",
    "not found",
    "no such",
    "expected",
    "refused",
];

/// The first line that names an exception or a crash, or else the first that speaks of an error.
pub fn error_line(output: &str) -> Option<String> {
    let lines = || output.lines().map(str::trim).filter(|line| may_be_error(line));
    let has_any = |line: &str, words: &[&str]| {
        let line = line.to_lowercase();
        words.iter().any(|word| line.contains(word))
    };
    let sure = lines().find(|line| names_exception(line) || has_any(line, &SURE_WORDS));
    let line = sure.or_else(|| lines().find(|line| has_any(line, &LIKELY_WORDS)))?;
    Some(line.chars().take(MOST_LETTERS).collect())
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
