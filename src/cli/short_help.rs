//! `-h` shows a command's common flags and some examples. `--help` shows every flag.

use clap::{Arg, Command};

struct ShortHelp {
    /// The words that lead to the command.
    path: &'static [&'static str],
    /// The long names of the flags that `-h` shows.
    flags: &'static [&'static str],
    /// Each is the words after `thrift-cross`, and what they do.
    examples: &'static [(&'static str, &'static str)],
}

const SHORT_HELPS: [ShortHelp; 8] = [
    ShortHelp {
        path: &["run"],
        flags: &[
            "config",
            "server",
            "client",
            "conformance",
            "skip-known-failures",
            "rerun-failed",
            "jobs",
            "retry-count",
            "output-dir",
            "junit",
        ],
        examples: &[
            ("run --builtin", "Try it, with nothing to build"),
            ("run -s --server py --client cpp", "One pair, without its known failures"),
            ("run --pairwise", "A quick subset of a large matrix"),
            ("run --rerun-failed", "Only what failed last time"),
            ("run -U merge", "Add the last run's failures to the known ones"),
        ],
    },
    ShortHelp {
        path: &["explain"],
        flags: &[
            "config",
            "server",
            "client",
            "only-known-failures",
            "failed",
            "output-dir",
            "bytes",
        ],
        examples: &[
            ("explain py-cpp_binary_http-ip", "Each call and reply, then the blame"),
            ("explain --failed", "The last run's failures, by fault"),
        ],
    },
    ShortHelp {
        path: &["list"],
        flags: &["format", "rules", "config", "server", "client", "conformance"],
        examples: &[
            ("list --server py", "The cases of one server"),
            ("list --conformance --rules", "What each conformance check asks for"),
        ],
    },
    ShortHelp {
        path: &["suite", "run"],
        flags: &["test-filter", "parallel", "run-disabled", "timeout", "output-dir", "config"],
        examples: &[
            ("suite run --builtin", "Try it, with nothing to build"),
            ("suite run --test-filter 'py-*'", "The cases of one server"),
            ("suite run -- --retry-count 2", "Try a failed case twice more"),
        ],
    },
    ShortHelp {
        path: &["suite", "list-cases"],
        flags: &["config", "server", "client"],
        examples: &[("suite list-cases --server py", "The cases of one server")],
    },
    ShortHelp {
        path: &["suite", "serve"],
        flags: &["listen", "output-dir", "config"],
        examples: &[("suite serve --listen suite.sock", "Serve a test manager of your own")],
    },
    ShortHelp {
        path: &["peer", "server"],
        flags: &["host", "port", "transport", "protocol", "ssl", "verbose"],
        examples: &[("peer server --protocol compact -v", "Print each call that arrives")],
    },
    ShortHelp {
        path: &["peer", "client"],
        flags: &["host", "port", "transport", "protocol", "ssl", "verbose"],
        examples: &[("peer client --transport framed", "Test the server on port 9090")],
    },
];

pub fn add_to(root: Command) -> Command {
    SHORT_HELPS.iter().fold(root, |root, help| help.add_below(root, help.path))
}

impl ShortHelp {
    fn add_below(&self, command: Command, path: &[&str]) -> Command {
        if let [name, rest @ ..] = path {
            let inner = |inner: Command| match inner.get_name() == *name {
                true => self.add_below(inner, rest),
                false => inner,
            };
            return command.mut_subcommands(inner);
        }
        let examples = self.examples_text();
        let exit_codes = command.get_after_help().map(|text| format!("\n\n{text}"));
        let is_rare = |flag: &Arg| flag.get_long().is_some_and(|it| !self.flags.contains(&it));
        let name = self.path.join(" ");
        command
            .mut_args(|flag| {
                let is_rare = is_rare(&flag);
                flag.hide_short_help(is_rare)
            })
            .after_long_help(format!("{examples}{}", exit_codes.unwrap_or_default()))
            .after_help(format!("{examples}\n\n`thrift-cross {name} --help` lists every flag."))
    }

    fn examples_text(&self) -> String {
        let width = self.examples.iter().map(|(words, _)| words.len()).max().unwrap_or_default();
        let line = |(words, what): &(_, _)| format!("\n  thrift-cross {words:width$}  # {what}");
        format!("Examples:{}", String::from_iter(self.examples.iter().map(line)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_help_has_just_its_flags_and_long_help_has_all() {
        for help in SHORT_HELPS {
            let printed = |flag| {
                let words = [&["thrift-cross"], help.path, &[flag]].concat();
                crate::command().try_get_matches_from(words).unwrap_err().to_string()
            };
            let flags_in = |text: String| -> Vec<String> {
                let lines = text.lines().filter(|line| line.trim_start().starts_with('-'));
                let flags = lines.filter_map(|line| line.get(6..)?.strip_prefix("--"));
                flags.filter_map(|rest| Some(rest.split(' ').next()?.into())).collect()
            };
            let mut short = flags_in(printed("-h"));
            let mut expected = [help.flags, &["help"]].concat();
            short.sort_unstable();
            expected.sort_unstable();
            assert_eq!(short, expected);

            let root = crate::command();
            let command =
                help.path.iter().fold(&root, |it, name| it.find_subcommand(name).unwrap());
            let long = flags_in(printed("--help"));
            let shown = command.get_arguments().filter(|flag| !flag.is_hide_set());
            for flag in shown.filter_map(Arg::get_long) {
                assert!(long.contains(&flag.into()), "{flag} is not in {long:?}");
            }
        }
    }

    #[test]
    fn every_example_is_a_valid_command() {
        for (words, _) in SHORT_HELPS.iter().flat_map(|help| help.examples) {
            let words = ["thrift-cross"].into_iter().chain(words.split(' '));
            crate::command().try_get_matches_from(words).unwrap();
        }
    }
}
