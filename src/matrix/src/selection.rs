//! The flags that choose cases, shared by the command line and the component's manifest.

use crate::case::Case;
use crate::shard::Shard;
use regex_lite::Regex;
use std::collections::BTreeSet;
use std::str::FromStr;

#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    #[error("--features and --client cannot be used together: the features are the clients")]
    FeaturesWithClient,
    #[error("{flag} {name}: tests.json has no such target; the nearest is \"{nearest}\"")]
    UnknownTarget { flag: &'static str, name: String, nearest: String },
    #[error("no case matches {filters}")]
    NoMatch { filters: String },
    #[error("{file} pairs no server with a client on {platform}")]
    NoCases { file: String, platform: String },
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
        if case.known_failure { !self.skip } else { !self.only }
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Only these servers, separated by spaces or commas
    #[arg(long, value_name = "NAME", num_args = 0..)]
    pub server: Vec<String>,

    /// Only these clients, separated by spaces or commas
    #[arg(long, value_name = "NAME", num_args = 0..)]
    pub client: Vec<String>,

    /// Only cases with this regular expression somewhere in their name
    #[arg(short = 'R', long, value_name = "RE")]
    pub regex: Option<Pattern>,

    /// Feature tests instead of cross tests: all, or those whose name has one of these patterns
    #[arg(short = 'F', long, value_name = "RE", num_args = 0..)]
    pub features: Option<Vec<Pattern>>,

    /// Only a small subset that still has every pair of values: each server with each client,
    /// each client with each transport, and so on
    #[arg(long)]
    pub pairwise: bool,

    /// Only the I-th of N equal parts of the selection, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,

    #[arg(skip)]
    pub known: KnownFilter,
}

fn split_names(lists: &[String]) -> BTreeSet<&str> {
    let separator = |letter: char| letter == ',' || letter.is_whitespace();
    lists.iter().flat_map(|list| list.split(separator)).filter(|name| !name.is_empty()).collect()
}

impl Selection {
    /// The flags that give this selection again, `known` aside.
    pub fn to_args(&self) -> Vec<String> {
        let mut args = Vec::new();
        args.extend(self.server.iter().map(|names| format!("--server={names}")));
        args.extend(self.client.iter().map(|names| format!("--client={names}")));
        args.extend(self.regex.iter().map(|regex| format!("--regex={}", regex.as_str())));
        match self.features.as_deref() {
            Some([]) => args.push("--features=.*".into()),
            patterns => args.extend(
                patterns.into_iter().flatten().map(|each| format!("--features={}", each.as_str())),
            ),
        }
        args.extend(self.pairwise.then(|| "--pairwise".into()));
        args.extend(self.shard.map(|shard| format!("--shard={shard}")));
        args
    }

    /// The targets that were asked for by name.
    pub(crate) fn named(&self) -> BTreeSet<String> {
        let names = split_names(&self.server).into_iter().chain(split_names(&self.client));
        names.map(String::from).collect()
    }

    pub(crate) fn check(&self, targets: &BTreeSet<String>) -> Result<(), SelectionError> {
        if self.features.is_some() && !self.client.is_empty() {
            return Err(SelectionError::FeaturesWithClient);
        }
        for (flag, lists) in [("--server", &self.server), ("--client", &self.client)] {
            let unknown = split_names(lists).into_iter().find(|&name| !targets.contains(name));
            if let Some(name) = unknown
                && let Some(nearest) = targets.iter().min_by_key(|known| distance(name, known))
            {
                let (name, nearest) = (name.into(), nearest.clone());
                return Err(SelectionError::UnknownTarget { flag, name, nearest });
            }
        }
        Ok(())
    }

    /// Whether a case passes the filters on names.
    pub(crate) fn matcher(&self) -> impl Fn(&Case) -> bool {
        let (servers, clients) = (split_names(&self.server), split_names(&self.client));
        let features = self.features.as_deref().unwrap_or_default();
        // A list of nothing but empty names selects nothing: no language was built.
        move |case| {
            (self.server.is_empty() || servers.contains(&*case.server.name))
                && (self.client.is_empty() || clients.contains(&*case.client.name))
                && (features.is_empty() || features.iter().any(|re| re.finds(&case.client.name)))
                && self.regex.as_ref().is_none_or(|regex| regex.finds(&case.name))
        }
    }
}

/// Edit distance, ignoring case, after whether one name starts with the other (`python`, `py`).
fn distance(typed: &str, known: &str) -> (bool, usize) {
    let (typed, known) = (typed.to_lowercase(), known.to_lowercase());
    let edits = strsim::osa_distance(&typed, &known);
    let related = edits <= 1 || (known.len() > 1 && typed.starts_with(&known));
    (!(related || known.starts_with(&typed)), edits)
}
