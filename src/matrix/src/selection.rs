//! The flags that choose cases, shared by the command line and the component's manifest.

use crate::address::SocketKind;
use crate::case::Case;
use crate::pairing::Cases;
use crate::role::{PerRole, Role};
use crate::shard::Shard;
use crate::source::Author;
use regex_lite::Regex;
use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::str::FromStr;
use thrift_cross_vocabulary::Tested;

#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    #[error("--features and --client cannot be used together: the features are the clients")]
    FeaturesWithClient,
    #[error("{flag} {name}: tests.json has no such target; the nearest is \"{nearest}\"")]
    UnknownTarget { flag: &'static str, name: String, nearest: String },
    #[error("{flag} {value}: no case has that; the nearest is \"{nearest}\"")]
    UnknownValue { flag: &'static str, value: String, nearest: String },
    #[error("no case is named {name}; the nearest is {nearest}")]
    UnknownCase { name: String, nearest: String },
    #[error("no case matches {filters}")]
    NoMatch { filters: String },
    #[error("{file} pairs no server with a client on {platform}")]
    NoCases { file: String, platform: String },
    #[error("{file} pairs no server with a client, and the reference peer speaks only ThriftTest")]
    OnlyReference { file: String },
}

/// A regular expression that is searched anywhere in a name.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

impl Pattern {
    fn as_str(&self) -> &str {
        self.0.as_str()
    }

    fn finds(&self, name: &str) -> bool {
        // Makefiles pass these for "everything".
        matches!(self.as_str(), "" | ".*") || self.0.is_match(name)
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Regex::new(text).map(Self).map_err(|cause| {
            format!(
                "cannot take this regex: {cause} (Python's syntax is understood, \
                 except for look-around, back-references and conditionals)"
            )
        })
    }
}

/// What to do with the cases that are known to fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownFilter {
    pub skip: bool,
    pub only: bool,
}

impl KnownFilter {
    pub(crate) fn keeps(self, case: &Case) -> bool {
        if case.is_known_failure() { !self.skip } else { !self.only }
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Only these cases. A * stands for any text
    #[arg(value_name = "CASE")]
    pub cases: Vec<String>,

    /// Only these servers, separated by spaces or commas
    #[arg(long, value_name = "NAME", num_args = 0..)]
    pub server: Vec<String>,

    /// Only these clients, separated by spaces or commas
    #[arg(long, value_name = "NAME", num_args = 0..)]
    pub client: Vec<String>,

    /// Only cases with one of these targets on either side, separated by commas
    #[arg(long, value_name = "NAME")]
    pub involving: Vec<String>,

    /// Only these protocols, with their variants: compact also finds accelc, multic and multiac
    #[arg(long, value_name = "NAME")]
    pub protocol: Vec<String>,

    /// Only these transports, with their variants: http also finds evhttp
    #[arg(long, value_name = "NAME")]
    pub transport: Vec<String>,

    /// Only these kinds of socket
    #[arg(long, value_name = "NAME")]
    pub socket: Vec<String>,

    /// Only cases with this regular expression somewhere in their name
    #[arg(short = 'R', long, value_name = "RE")]
    pub regex: Option<Pattern>,

    /// Feature tests instead of cross tests: all, or those whose name has one of these patterns
    #[arg(short = 'F', long, value_name = "RE", num_args = 0..)]
    pub features: Option<Vec<Pattern>>,

    /// Conformance checks instead of cross tests: the targets "ref.CHECK" against each of yours
    #[arg(long, conflicts_with = "features")]
    pub conformance: bool,

    /// Only a small subset that still has every pair of values: each server with each client,
    /// each client with each transport, and so on
    #[arg(long)]
    pub pairwise: bool,

    /// Only the I-th of N equal parts of the selection, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,

    #[arg(skip)]
    pub known: KnownFilter,

    #[arg(skip)]
    pub only_tcp: bool,
}

fn split_names(lists: &[String]) -> BTreeSet<&str> {
    let separator = |letter: char| letter == ',' || letter.is_whitespace();
    lists.iter().flat_map(|list| list.split(separator)).filter(|name| !name.is_empty()).collect()
}

/// Gives the words by which a flag finds a case.
type Words = fn(&Case) -> Vec<&str>;
/// A flag that chooses by value, what it was given, and its words.
type ValueFilter<'a> = (&'static str, &'a [String], Words);

impl Selection {
    fn value_filters(&self) -> impl Iterator<Item = ValueFilter<'_>> {
        let all: [ValueFilter<'_>; 6] = [
            ("--server", &self.server, |case| vec![&case.server.name, &case.id.server]),
            ("--client", &self.client, |case| vec![&case.client.name, &case.id.client]),
            ("--involving", &self.involving, |case| {
                vec![&case.server.name, &case.id.server, &case.client.name, &case.id.client]
            }),
            ("--protocol", &self.protocol, |case| case.protocol.words()),
            ("--transport", &self.transport, |case| case.transport.words()),
            ("--socket", &self.socket, |case| vec![&case.id.socket]),
        ];
        all.into_iter().filter(|(_, lists, _)| !lists.is_empty())
    }

    fn target_flags(&self) -> [(&'static str, &[String]); 3] {
        [("--server", &self.server), ("--client", &self.client), ("--involving", &self.involving)]
    }

    fn is_about_targets(&self, flag: &str) -> bool {
        self.target_flags().iter().any(|it| it.0 == flag)
    }

    /// The flags that give this selection again, `known` aside.
    pub fn to_args(&self) -> Vec<String> {
        let mut args = self.cases.clone();
        for (flag, lists, _) in self.value_filters() {
            args.extend(lists.iter().map(|names| format!("{flag}={names}")));
        }
        args.extend(self.regex.iter().map(|regex| format!("--regex={}", regex.as_str())));
        match self.features.as_deref() {
            Some([]) => args.push("--features=.*".into()),
            patterns => args.extend(
                patterns.into_iter().flatten().map(|each| format!("--features={}", each.as_str())),
            ),
        }
        args.extend(self.conformance.then(|| "--conformance".into()));
        args.extend(self.pairwise.then(|| "--pairwise".into()));
        args.extend(self.shard.map(|shard| format!("--shard={shard}")));
        args
    }

    /// The flag without which the selected cases would not exist.
    pub fn kind_of_tests(&self) -> Option<&'static str> {
        self.features
            .as_ref()
            .map(|_| "--features")
            .or_else(|| self.conformance.then_some("--conformance"))
    }

    /// The targets that were asked for by name.
    pub(crate) fn named(&self) -> BTreeSet<String> {
        let names = self.target_flags().into_iter().flat_map(|(_, lists)| split_names(lists));
        names.map(String::from).collect()
    }

    pub(crate) fn check(&self, targets: &BTreeSet<String>) -> Result<(), SelectionError> {
        if self.features.is_some() && !self.client.is_empty() {
            return Err(SelectionError::FeaturesWithClient);
        }
        for (flag, lists) in self.target_flags() {
            let unknown = split_names(lists).into_iter().find(|&name| !targets.contains(name));
            if let Some(name) = unknown
                && let Some(nearest) = targets.iter().min_by_key(|known| distance(name, known))
            {
                let name = name.into();
                let nearest = nearest.clone();
                return Err(SelectionError::UnknownTarget { flag, name, nearest });
            }
        }
        Ok(())
    }

    /// One mistyped word among several must not quietly leave its cases out.
    pub(crate) fn check_words(&self, all: &Cases) -> Result<(), SelectionError> {
        let cases = &all.list;
        for (flag, lists, words) in self.value_filters().filter(|it| !self.is_about_targets(it.0)) {
            let known: BTreeSet<_> = cases.iter().flat_map(words).collect();
            if let Some(&value) = split_names(lists).difference(&known).next()
                && let Some(&nearest) = known.iter().min_by_key(|known| distance(value, known))
            {
                let value = value.into();
                let nearest = nearest.into();
                return Err(SelectionError::UnknownValue { flag, value, nearest });
            }
        }
        let unknown = self.cases.iter().find(|it| all.listed_by(it).next().is_none());
        if let Some(name) = unknown
            && let Some(nearest) =
                cases.iter().map(Case::name).min_by_key(|known| distance(name, known))
        {
            return Err(SelectionError::UnknownCase {
                name: name.clone(),
                nearest: nearest.into(),
            });
        }
        Ok(())
    }

    /// Under `--conformance`, a `--server` without a `--client` asks for the checks of that server,
    /// and not for those of its clients. The same holds the other way round.
    fn wants_check_of(&self, case: &Case) -> bool {
        let names_only = |role: Role| {
            let lists = PerRole { server: &self.server, client: &self.client };
            lists[role.other()].is_empty()
                && !lists[role].is_empty()
                && !split_names(lists[role]).contains(case.id.target(role))
        };
        match case.relay_check().map(|check| check.tested) {
            None => [case.server.author, case.client.author].contains(&Author::Added),
            Some(Tested::Pair) => true,
            Some(Tested::Server) => !names_only(Role::Client),
            Some(Tested::Client) => !names_only(Role::Server),
        }
    }

    /// The positions of the cases that pass the filters on names.
    pub(crate) fn matching(&self, all: &Cases) -> Vec<usize> {
        let named = (!self.cases.is_empty()).then(|| all.index().matched_by_any(&self.cases));
        let (of_targets, of_layers): (Vec<_>, Vec<_>) = self
            .value_filters()
            .map(|(flag, lists, words)| (flag, split_names(lists), words))
            .partition(|(flag, ..)| self.is_about_targets(flag));
        // A list of nothing but empty names selects nothing: no language was built.
        let has_values = |filters: &[(_, BTreeSet<&str>, Words)], case: &Case| {
            filters
                .iter()
                .all(|(_, wanted, words)| words(case).iter().any(|it| wanted.contains(it)))
        };
        // A comparison of IDLs is on no layers, so it goes with any other case of its pair.
        let pairs_on_layers = LazyCell::new(|| {
            let cases = all.list.iter().filter(|case| has_values(&of_layers, case));
            HashSet::<_>::from_iter(cases.map(|case| (&case.id.server, &case.id.client)))
        });
        let is_on_layers = |case: &Case| {
            has_values(&of_layers, case)
                || (case.compares_idls()
                    && pairs_on_layers.contains(&(&case.id.server, &case.id.client)))
        };
        let features = self.features.as_deref().unwrap_or_default();
        let passes = |&at: &usize| {
            let case = &all.list[at];
            has_values(&of_targets, case)
                && is_on_layers(case)
                && (!self.only_tcp || case.socket_kind() == SocketKind::Tcp)
                && named.as_ref().is_none_or(|is_named| is_named[at])
                && (!self.conformance || self.wants_check_of(case))
                && (features.is_empty() || features.iter().any(|re| re.finds(&case.client.name)))
                && self.regex.as_ref().is_none_or(|regex| regex.finds(&case.name))
        };
        (0..all.list.len()).filter(passes).collect()
    }
}

/// Edit distance, ignoring case, after whether one name starts with the other (`python`, `py`).
fn distance(typed: &str, known: &str) -> (bool, usize) {
    let typed = typed.to_lowercase();
    let known = known.to_lowercase();
    let edits = strsim::osa_distance(&typed, &known);
    let related = edits <= 1 || (known.len() > 1 && typed.starts_with(&known));
    (!(related || known.starts_with(&typed)), edits)
}
