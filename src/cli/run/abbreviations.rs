//! The habits that flags have in test.py. Like argparse, `run` takes any unambiguous start of a flag,
//! and a start that once was unambiguous keeps its meaning when flags are added.

use clap::{Arg, ArgAction};

const TEST_PY: &str = "server client features regex only-known_failures skip-known-failures \
    retry-count jobs dry-run verbose print-expected-failures update-expected-failures";
const ADDED_IN_0_1: &str = "config builtin with-reference pairwise shard only-known-failures \
    rerun-failed reuse-servers server-arg client-arg output-dir junit baseline strict";

/// The starts of `flag` that no other flag had when it came.
fn abbreviations(flag: &str) -> Vec<&'static str> {
    let test_py: Vec<_> = TEST_PY.split(' ').collect();
    let released: Vec<_> = TEST_PY.split(' ').chain(ADDED_IN_0_1.split(' ')).collect();
    let is_it = |name: &str| name.replace('_', "-") == flag;
    let contemporaries = if test_py.iter().any(|name| is_it(name)) { test_py } else { released };
    let Some(name) = contemporaries.iter().find(|name| is_it(name)) else { return Vec::new() };
    let is_unique =
        |start: &&str| contemporaries.iter().filter(|it| it.starts_with(start)).count() == 1;
    let starts = (1..=name.len()).map(|length| &name[..length]);
    starts.filter(is_unique).filter(|&start| start != flag).collect()
}

pub fn like_test_py(run: clap::Command) -> clap::Command {
    run.mut_args(|arg: Arg| {
        let aliases = abbreviations(arg.get_long().unwrap_or_default());
        match arg.get_id().as_str() {
            "server" | "client" | "features" => arg.action(ArgAction::Set),
            _ => arg,
        }
        .aliases(aliases)
    })
}
