//! The order in which the cases of a run start.
//!
//! A slow case that starts last leaves the machine idle while it finishes. So an adaptive run takes
//! the checks that may hang first, then the kinds that are likely to be slowest, and those of which
//! nothing is known in turns. Any other run keeps its order, as does one that records traffic: it may
//! be given up before its last cases.

use crate::durations::{Durations, Estimate, Kind};
use crate::options::RunOptions;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use thrift_cross_matrix::{Case, Expected, Role::Client};

/// A reused server's clients run in turn, so one server for very many would idle the other cores.
const MOST_CLIENTS_OF_A_SERVER: usize = 32;
/// A short run, such as a Suite's batch, spreads its checks over about this many servers. Each check
/// is followed by a watch, so with fewer the run would mostly wait.
const SERVERS_OF_CHECKS: usize = 12;
const FEWEST_CHECKS_OF_A_SERVER: usize = 4;

/// The slowest goes first, then the least tried, then the earliest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    estimate: Estimate,
    started: Reverse<usize>,
    group: Reverse<usize>,
}

/// Yields the cases that share a server, as positions in the run's list of cases.
pub(crate) struct Queue<'a> {
    may_hang: VecDeque<usize>,
    groups: Vec<(Kind, VecDeque<Vec<usize>>)>,
    ranks: BinaryHeap<Rank>,
    durations: &'a Durations,
}

impl<'a> Queue<'a> {
    pub fn new(cases: &[&Case], options: &RunOptions, durations: &'a Durations) -> Self {
        let is_adaptive = options.parallel.is_none() && !options.records_traffic;
        let (may_hang, others): (Vec<_>, Vec<_>) =
            (0..cases.len()).partition(|&position| is_adaptive && cases[position].may_hang());
        let mut groups = Vec::new();
        let mut by_kind = HashMap::new();
        for sharing in by_server(&others, cases, options) {
            let kind = if is_adaptive { Kind::of(cases[sharing[0]].id()) } else { Kind::default() };
            let group = *by_kind.entry(kind).or_insert_with(|| {
                groups.push((kind, VecDeque::new()));
                groups.len() - 1
            });
            groups[group].1.push_back(sharing);
        }
        let untried = |group| Rank {
            estimate: Estimate::Unknown,
            started: Reverse(0),
            group: Reverse(group),
        };
        let ranks = (0..groups.len()).map(untried).collect();
        Self { may_hang: may_hang.into(), groups, ranks, durations }
    }
}

/// Divides `positions` among servers.
fn by_server(
    positions: &[usize],
    cases: &[&Case],
    options: &RunOptions,
) -> impl Iterator<Item = Vec<usize>> {
    let is_serial = options.parallel.is_some_and(|cases| cases.get() == 1);
    let most_cases = if is_serial {
        usize::MAX
    } else if options.reuse_servers {
        MOST_CLIENTS_OF_A_SERVER
    } else {
        (cases.len() / SERVERS_OF_CHECKS).clamp(FEWEST_CHECKS_OF_A_SERVER, MOST_CLIENTS_OF_A_SERVER)
    };
    // A server's bad ending counts against its last case, which must not excuse it for others.
    let excused = |case: &Case| match case.expected() {
        Expected::Failure => options.run_known_failures,
        expected => expected == Expected::Either,
    };
    let configurations = positions.chunk_by(move |&one, &next| {
        let [one, next] = [cases[one], cases[next]];
        options.may_share_server(one)
            && options.may_share_server(next)
            && one.shares_server_with(next)
            && excused(one) == excused(next)
            && one.side(Client).agent() == next.side(Client).agent()
    });
    configurations.flat_map(move |positions| {
        // Neighbours are dealt to different servers, since slow checks tend to stand together.
        let servers = positions.len().div_ceil(most_cases);
        (0..servers)
            .map(move |server| positions[server..].iter().copied().step_by(servers).collect())
    })
}

impl Iterator for Queue<'_> {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        if let Some(position) = self.may_hang.pop_front() {
            return Some(vec![position]);
        }
        loop {
            let rank = self.ranks.pop()?;
            let (kind, waiting) = &mut self.groups[rank.group.0];
            let estimate = self.durations.estimate(*kind);
            if estimate != rank.estimate {
                self.ranks.push(Rank { estimate, ..rank });
            } else if let Some(sharing) = waiting.pop_front() {
                self.ranks.push(Rank { started: Reverse(rank.started.0 + 1), ..rank });
                return Some(sharing);
            }
        }
    }
}
