//! A loaded matrix: every case, and those that the selection keeps.

use crate::case::{Case, Expected};
use crate::case_list::CaseList;
use crate::checks;
use crate::digest::digest;
use crate::pairing::{self, Cases, PairingError};
use crate::pairwise::{self, Runnable};
use crate::remote::{self, Remote};
use crate::role::PerRole;
use crate::role::Role;
use crate::selection::{Selection, SelectionError};
use crate::shard::Sharding;
use crate::side::Side;
use crate::source::{Source, SourceError};
use crate::spelling::{self, SpellingError};
use crate::targets::{TargetError, Targets, read_features};
use crate::unpaired;
use crate::wildcard::{self, NameIndex};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use thrift_cross_vocabulary::{CheckSpec, RelayCheck};

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Spelling(#[from] SpellingError),
    #[error(transparent)]
    Pairing(#[from] PairingError),
    #[error(transparent)]
    Selection(#[from] SelectionError),
    #[error("two agents are named {0}")]
    AgentNamedTwice(String),
}

/// The files that define a matrix.
#[derive(Clone, Debug)]
pub struct Definition {
    /// The folder of `tests.json`, against which a `workdir` is resolved.
    pub folder: PathBuf,
    /// `Linux` or `Fuchsia`, as in `platforms`.
    pub platform: &'static str,
    /// `tests.json`, and any further files of targets.
    pub targets: Vec<Source>,
    /// `features/tests.json`, whose entries then take the place of the clients.
    pub features: Option<Source>,
    pub remotes: Vec<Remote>,
    /// The conformance checks that the reference peer can make.
    pub checks: Vec<CheckSpec>,
    /// Those that the runner's relay can make of a user's own service.
    pub relay_checks: Vec<Arc<RelayCheck>>,
    /// The flags with which the checks can speak TLS to the targets, if any are known. Without
    /// them, only a target that has no other socket is checked over TLS.
    pub check_tls_flags: Option<PerRole<Vec<String>>>,
    pub known_failures: CaseList,
    pub flaky: CaseList,
    pub runnable: Runnable,
}

impl Definition {
    /// A `tests.json` alone, without features or known failures.
    pub fn new(folder: impl Into<PathBuf>, platform: &'static str, targets: Source) -> Self {
        Self {
            folder: folder.into(),
            platform,
            targets: vec![targets],
            features: None,
            remotes: Vec::new(),
            checks: Vec::new(),
            relay_checks: Vec::new(),
            check_tls_flags: None,
            known_failures: CaseList::default(),
            flaky: CaseList::default(),
            runnable: Runnable::EVERYTHING,
        }
    }

    /// Reads a `tests.json` and the files beside it that `selection` needs.
    pub fn read(
        file: &Path,
        platform: &'static str,
        selection: &Selection,
    ) -> Result<Self, SourceError> {
        let folder = file.parent().unwrap_or(file);
        let mut definition = Self::new(folder, platform, Source::read(file)?);
        if selection.features.is_some() {
            definition.features = Some(Source::read(&folder.join("features/tests.json"))?);
        }
        definition.read_lists()?;
        Ok(definition)
    }

    /// Reads the known failures and the flaky cases of this platform.
    pub fn read_lists(&mut self) -> Result<(), SourceError> {
        self.known_failures = CaseList::read(&self.known_failures_path())?;
        self.flaky = CaseList::read(&self.home().join(format!("flaky_{}.json", self.platform)))?;
        Ok(())
    }

    /// Where known failures, logs and results belong.
    pub fn home(&self) -> PathBuf {
        match self.features {
            Some(_) => self.folder.join("features"),
            None => self.folder.clone(),
        }
    }

    pub fn known_failures_path(&self) -> PathBuf {
        self.home().join(format!("known_failures_{}.json", self.platform))
    }

    /// The reference peer pairs with itself, and that must not pass for a test of another service.
    fn check_has_cases(&self, targets: &Targets, all: &Cases) -> Result<(), SelectionError> {
        let file = self.targets.first().map_or("tests.json", Source::name).into();
        if all.list.is_empty() {
            return Err(SelectionError::NoCases { file, platform: self.platform.into() });
        }
        let mut sides = targets.servers.iter().chain(&targets.clients);
        let has_own_service = sides.any(|side| side.has_own_service());
        if has_own_service && all.list.iter().all(Case::has_only_added_sides) {
            return Err(SelectionError::OnlyReference { file });
        }
        Ok(())
    }

    /// With only the sides of this platform.
    fn read_targets(&self, selection: &Selection) -> Result<Targets, LoadError> {
        let mut targets = Targets::on(self.platform);
        let tls_flags = self.check_tls_flags.as_ref();
        let checks = selection.conformance.then(|| checks::targets(&self.checks, tls_flags));
        let mut specs = self.checks.clone();
        specs.iter_mut().for_each(|spec| spec.runs_over_tls &= tls_flags.is_some());
        self.targets.iter().chain(&checks).try_for_each(|source| targets.add(source, &specs))?;
        for (position, remote) in self.remotes.iter().enumerate() {
            if self.remotes[..position].iter().any(|earlier| earlier.name == remote.name) {
                return Err(LoadError::AgentNamedTwice(remote.name.clone()));
            }
            remote.add_to(&mut targets, &self.checks)?;
        }
        if let Some(features) = &self.features {
            targets.clients = read_features(features, self.platform)?;
        }
        spelling::check_agreement(targets.servers.iter().chain(&targets.clients))?;
        Ok(targets)
    }
}

#[derive(Debug)]
pub struct Matrix {
    folder: PathBuf,
    all: Cases,
    /// Indices into `all`, ascending.
    selected: Vec<usize>,
    /// One case for each pair of sides in the selection.
    one_per_pair: Vec<usize>,
    narrowed_from: Option<usize>,
    pairwise_of: Option<usize>,
    sharding: Option<Sharding>,
    named: BTreeSet<String>,
    target_names: BTreeSet<String>,
    stale_known_failures: Vec<String>,
    /// Finding that a pattern covers no case takes a search of all names, which is made only once.
    unused_entries: HashSet<String>,
    unpaired: Vec<String>,
    /// Those whose targets are known.
    agents: Vec<String>,
}

impl Matrix {
    /// Fails if the filters on names match nothing. The other filters may leave it empty.
    pub fn new(definition: &Definition, selection: &Selection) -> Result<Self, LoadError> {
        let mut targets = definition.read_targets(selection)?;
        let asked = definition.remotes.iter().filter(|remote| !remote.targets.is_empty());
        // A local target may have an `@` in its name too.
        let suffixes = targets.names.iter().flat_map(|name| remote::agents_in(name));
        let agents: Vec<_> =
            asked.map(|remote| &*remote.name).chain(suffixes).map(String::from).collect();
        let placeholders: Vec<_> =
            definition.remotes.iter().filter_map(Remote::placeholder).collect();
        let mut all = pairing::pair(&targets.servers, &targets.clients)?;
        if selection.conformance {
            all.add_relay_checks(&definition.relay_checks)?;
            let relayed = all.list.iter().filter(|case| case.relay_check.is_some());
            targets.names.extend(
                relayed.flat_map(|it| [&it.id.server, &it.id.client]).map(|it| it.to_string()),
            );
        }

        let mut stale_known_failures = Vec::new();
        let mut unused_entries = HashSet::new();
        let lists = [
            (&definition.known_failures, Expected::Failure),
            (&definition.flaky, Expected::Either),
        ];
        for (list, expected) in lists {
            let (used, unused): (Vec<_>, Vec<_>) =
                list.entries.iter().partition(|entry| all.listed_by(entry).next().is_some());
            let is_stale = |entry: &&String| !remote::involves_other_agent(entry, &agents);
            stale_known_failures.extend(unused.iter().copied().filter(is_stale).cloned());
            unused_entries.extend(unused.into_iter().cloned());
            all.listed_by_any(&used).into_iter().for_each(|at| all.list[at].expected = expected);
        }

        if !placeholders.is_empty() {
            let named = selection.named().into_iter();
            targets.names.extend(named.filter(|name| remote::involves_other_agent(name, &agents)));
        }
        selection.check(&targets.names)?;
        if placeholders.is_empty() {
            definition.check_has_cases(&targets, &all)?;
        }
        let Targets { servers, clients, .. } = &targets;
        let mut unpaired = unpaired::describe(Role::Client, clients, servers, &all.paired_clients);
        // A feature tests a few values, and is not meant to meet every server.
        if definition.features.is_none() {
            unpaired.extend(unpaired::describe(
                Role::Server,
                servers,
                clients,
                &all.paired_servers,
            ));
        }

        selection.check_words(&all)?;
        let mut selected = selection.matching(&all);
        if selected.is_empty() && placeholders.is_empty() {
            let on_tcp = if selection.only_tcp { " on TCP" } else { "" };
            return Err(SelectionError::NoMatch {
                filters: selection.to_args().join(" ") + on_tcp,
            }
            .into());
        }
        selected.retain(|&at| selection.known.keeps(&all.list[at]));
        let narrowed_from = (selected.len() < all.list.len()).then_some(all.list.len());

        let mut pairs = HashSet::new();
        let sides = |case: &Case| (Arc::as_ptr(&case.server), Arc::as_ptr(&case.client));
        let one_per_pair =
            selected.iter().copied().filter(|&at| pairs.insert(sides(&all.list[at]))).collect();

        let pairwise_of = selection.pairwise.then_some(selected.len() + placeholders.len());
        if selection.pairwise {
            selected =
                pairwise::cover(&selected, &all.list, definition.runnable, &definition.folder);
        }
        checks::note_left_out(&mut all.list, &selected);
        let sharding = selection.shard.map(|shard| {
            let total_cases = selected.len();
            let digest = digest(selected.iter().map(|&at| all.list[at].name()));
            selected = shard.take(&selected, &all.list);
            Sharding { shard, total_cases, digest }
        });
        for placeholder in placeholders {
            selected.push(all.list.len());
            all.add(placeholder)?;
        }

        let mut named = selection.named();
        let named_cases = selection.cases.iter().filter_map(|name| all.by_name.get(name.as_str()));
        named.extend(
            named_cases.flat_map(|&at| Role::BOTH.map(|it| all.list[at].side(it).name.to_string())),
        );

        Ok(Self {
            agents,
            folder: definition.folder.clone(),
            all,
            selected,
            one_per_pair,
            narrowed_from,
            pairwise_of,
            sharding,
            named,
            target_names: targets.names,
            stale_known_failures,
            unused_entries,
            unpaired: unpaired.into_iter().collect(),
        })
    }

    /// The folder of `tests.json`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The selected cases, those of one server configuration together.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = &Case> + Clone {
        self.selected.iter().map(|&index| &self.all.list[index])
    }

    /// Every case, selected or not.
    pub fn all_cases(&self) -> &[Case] {
        &self.all.list
    }

    /// The selected case of this name.
    pub fn find(&self, name: &str) -> Option<&Case> {
        let index = self.all.by_name.get(name)?;
        self.selected.binary_search(index).is_ok().then(|| &self.all.list[*index])
    }

    /// Whether a case of this name exists, selected or not.
    pub fn defines(&self, name: &str) -> bool {
        self.all.by_name.contains_key(name)
    }

    /// Whether it does, or may with an agent that this matrix lacks.
    pub fn may_define(&self, name: &str) -> bool {
        self.defines(name) || remote::involves_other_agent(name, &self.agents)
    }

    /// Whether it is an entry of the known failures or the flaky list that stands for no case here.
    pub fn is_unused_entry(&self, entry: &str) -> bool {
        self.unused_entries.contains(entry)
    }

    /// Whether a pattern is an [unused entry](Self::is_unused_entry) that may cover cases of an agent
    /// that this matrix lacks. That agent may have any targets, so only the start of the pattern can
    /// rule it out, by naming a server that is not here.
    pub fn may_cover_only_absent_agent(&self, pattern: &str) -> bool {
        let Some((start, _)) = pattern.split_once(wildcard::ANY) else { return false };
        let is_server = |name: &str| {
            self.listed_by(&format!("{name}-*")).any(|case| *case.server.name == *name)
        };
        let mut dashes = start.match_indices('-');
        self.is_unused_entry(pattern)
            && (!start.contains('-') || dashes.any(|(at, _)| is_server(&start[..at])))
    }

    /// The cases that pass the filters of `selection`, whatever this matrix itself has selected.
    /// `None` if all do.
    pub fn filtered_by(&self, selection: &Selection) -> Result<Option<Vec<&Case>>, SelectionError> {
        selection.check(&self.target_names)?;
        selection.check_words(&self.all)?;
        let matching = selection.matching(&self.all).into_iter();
        let mut cases: Vec<_> = matching.map(|at| &self.all.list[at]).collect();
        if cases.is_empty() {
            return Err(SelectionError::NoMatch { filters: selection.to_args().join(" ") });
        }
        cases.retain(|case| selection.known.keeps(case));
        Ok((cases.len() < self.all.list.len()).then_some(cases))
    }

    /// The cases, selected or not, that this name or pattern stands for.
    pub fn listed_by(&self, entry: &str) -> impl Iterator<Item = &Case> + use<'_> {
        self.all.listed_by(entry).map(|index| &self.all.list[index])
    }

    /// The same cases, as positions in [`Matrix::all_cases`].
    pub fn positions_listed_by(&self, entry: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.all.listed_by(entry)
    }

    /// The positions of the cases for which one of the entries stands, some of them twice.
    pub fn positions_listed_by_any(&self, entries: &[&String]) -> Vec<usize> {
        self.all.listed_by_any(entries)
    }

    /// The names of [`Matrix::all_cases`].
    pub fn name_index(&self) -> &NameIndex {
        self.all.index()
    }

    /// One case for each pair of a server and a client in the selection.
    pub fn one_case_per_pair(&self) -> impl Iterator<Item = &Case> {
        self.one_per_pair.iter().map(|&index| &self.all.list[index])
    }

    /// With `--pairwise`, how many cases the subset was taken from.
    pub fn pairwise_of(&self) -> Option<usize> {
        self.pairwise_of
    }

    /// The number of all cases, if the filters leave some out.
    pub fn narrowed_from(&self) -> Option<usize> {
        self.narrowed_from
    }

    pub fn sharding(&self) -> Option<Sharding> {
        self.sharding
    }

    /// Whether this side's target, or a case of it, was asked for by name.
    pub fn is_named(&self, side: &Side) -> bool {
        self.named.contains(&*side.name)
    }

    /// The entries of the known failures and the flaky list that name no case.
    pub fn stale_known_failures(&self) -> &[String] {
        &self.stale_known_failures
    }

    /// A sentence for each value or side that has no partner, and so is in no case.
    pub fn unpaired(&self) -> &[String] {
        &self.unpaired
    }
}
