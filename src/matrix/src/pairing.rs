//! Pairs every server with every client, on each protocol, transport and socket that both offer.

use crate::case::{Case, Choice};
use crate::checks;
use crate::relay_checks;
use crate::side::{Offers, Side};
use crate::source::{Author, quote};
use crate::version_skew;
use crate::wildcard::{self, NameIndex};
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};
use thrift_cross_vocabulary::RelayCheck;

const MAX_CASES: usize = 1_000_000;
const MAX_NAME_BYTES: usize = 512;

#[derive(Debug, thiserror::Error)]
pub enum PairingError {
    #[error("{server}: with this target the matrix exceeds the limit of 1,000,000 cases")]
    TooManyCases { server: String },
    #[error("{pair}: the case name {name} is {length} bytes long; the limit is {MAX_NAME_BYTES}")]
    NameTooLong { pair: String, name: String, length: usize },
    #[error(
        "{pair}: the case name {name} could not be a plain file name; \
         expected no slash, backslash or control character"
    )]
    NameNotPlain { pair: String, name: String },
    #[error("two different cases are named {name}: one pairs {first}, the other {second}")]
    NameTaken { name: String, first: String, second: String },
}

/// Every case of a matrix, with an index by name.
#[derive(Debug, Default)]
pub(crate) struct Cases {
    pub list: Vec<Case>,
    pub by_name: HashMap<Arc<str>, usize>,
    /// Made when a pattern first needs it.
    index: OnceLock<NameIndex>,
    /// For each server that was given, whether it is in a case.
    pub paired_servers: Vec<bool>,
    pub paired_clients: Vec<bool>,
}

/// What one server and one client have in common.
struct Common<'a> {
    client: &'a Arc<Side>,
    protocols: Vec<Arc<Choice>>,
    transports: Vec<Arc<Choice>>,
    sockets: Vec<&'a Arc<str>>,
}

impl Common<'_> {
    fn case_count(&self) -> usize {
        let choices = self.protocols.len().saturating_mul(self.transports.len());
        choices.saturating_mul(self.sockets.len())
    }
}

pub(crate) fn pair(servers: &[Arc<Side>], clients: &[Arc<Side>]) -> Result<Cases, PairingError> {
    let mut clients_by_value: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, client) in clients.iter().enumerate() {
        client.offered().for_each(|value| clients_by_value.entry(value).or_default().push(index));
    }
    // Those that share a value of the kind that the fewest share.
    let partners = |server: &Side| -> BTreeSet<usize> {
        let sharing = |kind| {
            let values = server.offered().filter(|value| value.0 == kind);
            values.filter_map(|value| clients_by_value.get(&value)).collect::<Vec<_>>()
        };
        let kinds = ["protocol", "transport", "socket"].map(sharing).into_iter();
        let fewest = kinds.min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        fewest.into_iter().flatten().flatten().copied().collect()
    };

    // Counted before any case is built, so that a refusal is quick and takes no memory.
    let mut total = 0usize;
    let mut paired_servers = vec![false; servers.len()];
    let mut paired_clients = vec![false; clients.len()];
    for (server, is_paired) in servers.iter().zip(&mut paired_servers) {
        for at in partners(server) {
            let Some(common) = common(server, &clients[at]) else { continue };
            (*is_paired, paired_clients[at]) = (true, true);
            total = total.saturating_add(common.case_count());
            if total > MAX_CASES {
                return Err(PairingError::TooManyCases { server: server.origin.clone() });
            }
        }
    }

    let list = Vec::with_capacity(total);
    let by_name = HashMap::with_capacity(total);
    let mut cases = Cases { list, by_name, index: OnceLock::new(), paired_servers, paired_clients };
    for server in servers {
        let mut served = Vec::new();
        for common in partners(server).into_iter().filter_map(|at| common(server, &clients[at])) {
            expand(server, &common, &mut served)?;
        }
        served.sort_by(|a, b| a.server_configuration().cmp(&b.server_configuration()));
        served.into_iter().try_for_each(|case| cases.add(case))?;
    }
    Ok(cases)
}

fn common<'a>(server: &'a Side, client: &'a Arc<Side>) -> Option<Common<'a>> {
    if server.service_name() != client.service_name() {
        return None;
    }
    let mut sockets: Vec<_> = server.sockets.intersection(&client.sockets).collect();
    if let Some(check) = server.check().or_else(|| client.check()) {
        if server.author == Author::Added && client.author == Author::Added {
            return None;
        }
        sockets = checks::sockets(check, &sockets);
    }
    if sockets.is_empty() || (server.agent().is_some() && server.agent() == client.agent()) {
        return None;
    }
    let transports = choices(&server.transports, &client.transports);
    if transports.is_empty() {
        return None;
    }
    let protocols = choices(&server.protocols, &client.protocols);
    Some(Common { client, protocols, transports, sockets })
}

fn choices(server: &Offers, client: &Offers) -> Vec<Arc<Choice>> {
    // Two sides may reach the same pair of implementations through several specs.
    let mut specs_of_pairs = BTreeMap::<_, Vec<Arc<str>>>::new();
    let shared = server.iter().filter_map(|(spec, ours)| Some((spec, ours, client.get(spec)?)));
    let pairs = shared.flat_map(|(spec, ours, theirs)| {
        ours.iter().flat_map(move |our| theirs.iter().map(move |their| (spec, our, their)))
    });
    for (spec, our, their) in pairs {
        specs_of_pairs.entry((our, their)).or_default().push(spec.clone());
        if specs_of_pairs.len() > MAX_CASES {
            break;
        }
    }
    let choice = |((our, their), specs)| Arc::new(Choice { specs, ..Choice::new(our, their) });
    specs_of_pairs.into_iter().map(choice).collect()
}

fn expand(
    server: &Arc<Side>,
    common: &Common<'_>,
    out: &mut Vec<Case>,
) -> Result<(), PairingError> {
    let client = common.client;
    for protocol in &common.protocols {
        for transport in &common.transports {
            for &socket in &common.sockets {
                let case = Case::new(server, client, protocol, transport, socket);
                check_name(&case)?;
                out.push(case);
            }
        }
    }
    if common.case_count() > 0 && version_skew::has_case(server, client) {
        let case = version_skew::case(server, client, &common.protocols);
        check_name(&case)?;
        out.push(case);
    }
    Ok(())
}

/// The name becomes part of a log's file name, and of a FIDL message.
fn check_name(case: &Case) -> Result<(), PairingError> {
    let length = case.name.len();
    if length > MAX_NAME_BYTES {
        let pair = origins(case);
        let name = quote(&case.name);
        return Err(PairingError::NameTooLong { pair, name, length });
    }
    if case.name.contains(|letter: char| letter == '/' || letter == '\\' || letter.is_control()) {
        return Err(PairingError::NameNotPlain { pair: origins(case), name: quote(&case.name) });
    }
    Ok(())
}

fn origins(case: &Case) -> String {
    format!("{} as server with {} as client", case.server.origin, case.client.origin)
}

impl Cases {
    pub fn index(&self) -> &NameIndex {
        self.index.get_or_init(|| NameIndex::new(self.list.iter().map(Case::name)))
    }

    /// A case's own name is no pattern, even if it has a `*`.
    fn is_pattern(&self, entry: &str) -> bool {
        entry.contains(wildcard::ANY) && !self.by_name.contains_key(entry)
    }

    pub fn listed_by(&self, entry: &str) -> impl Iterator<Item = usize> + use<'_> {
        let matching = self.is_pattern(entry).then(|| self.index().matching(entry));
        self.by_name.get(entry).copied().into_iter().chain(matching.into_iter().flatten())
    }

    /// The cases for which one of the entries stands, some of them twice.
    pub fn listed_by_any(&self, entries: &[&String]) -> Vec<usize> {
        let named = entries.iter().filter_map(|entry| self.by_name.get(entry.as_str()).copied());
        let patterns: Vec<_> = entries.iter().filter(|entry| self.is_pattern(entry)).collect();
        let matched = (!patterns.is_empty()).then(|| self.index().matched_by_any(patterns));
        let matched = matched.into_iter().flatten().enumerate();
        named.chain(matched.filter_map(|(case, is_matched)| is_matched.then_some(case))).collect()
    }

    /// Adds the cases in which the relay puts the pairs of a user's own service to `checks`.
    pub fn add_relay_checks(&mut self, checks: &[Arc<RelayCheck>]) -> Result<(), PairingError> {
        let room = MAX_CASES.saturating_sub(self.list.len());
        let added = Vec::from_iter(relay_checks::cases(&self.list, checks).take(room + 1));
        if let Some(excess) = added.get(room) {
            return Err(PairingError::TooManyCases { server: excess.server.origin.clone() });
        }
        for case in added {
            check_name(&case)?;
            self.add(case)?;
        }
        Ok(())
    }

    pub fn add(&mut self, case: Case) -> Result<(), PairingError> {
        match self.by_name.entry(case.name.clone()) {
            Entry::Vacant(slot) => {
                slot.insert(self.list.len());
                self.list.push(case);
                self.index.take();
                Ok(())
            }
            Entry::Occupied(slot) => {
                let first = &mut self.list[*slot.get()];
                if first.join_idl_comparison(&case) || first.runs_like(&case) {
                    return Ok(());
                }
                let name = quote(&case.name);
                Err(PairingError::NameTaken { name, first: origins(first), second: origins(&case) })
            }
        }
    }
}
