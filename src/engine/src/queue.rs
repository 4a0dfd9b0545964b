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
/// These can show harm that a check which may hang has done to its server. They are few, since they
/// have to wait for it.
const CHECKS_AFTER_HANG: usize = 4;

/// The slowest goes first, then the least tried, then the earliest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    estimate: Estimate,
    started: Reverse<usize>,
    group: Reverse<usize>,
}

/// Yields the cases that share a server, as positions in the run's list of cases.
pub(crate) struct Queue<'a> {
    /// Those that start with a check that may hang.
    may_hang: VecDeque<Vec<usize>>,
    groups: Vec<(Kind, VecDeque<Vec<usize>>)>,
    ranks: BinaryHeap<Rank>,
    durations: &'a Durations,
}

impl<'a> Queue<'a> {
    pub fn new(cases: &[&Case], options: &RunOptions, durations: &'a Durations) -> Self {
        let is_adaptive = options.parallel.is_none() && !options.records_traffic;
        let (may_hang, others): (Vec<_>, Vec<_>) = by_server(cases, options)
            .partition(|sharing| is_adaptive && cases[sharing[0]].may_hang());
        let mut groups = Vec::new();
        let mut by_kind = HashMap::new();
        for sharing in others {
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

/// The positions of the cases that each server gets, in the order in which it gets them.
fn by_server(cases: &[&Case], options: &RunOptions) -> impl Iterator<Item = Vec<usize>> {
    let is_serial = options.parallel.is_some_and(|cases| cases.get() == 1);
    let most_cases = if options.reuse_servers {
        MOST_CLIENTS_OF_A_SERVER
    } else {
        (cases.len() / SERVERS_OF_CHECKS).clamp(FEWEST_CHECKS_OF_A_SERVER, MOST_CLIENTS_OF_A_SERVER)
    };
    // A server's bad ending counts against its last case, which must not excuse it for others.
    let excused = |case: &Case| match case.expected() {
        Expected::Failure => options.run_known_failures,
        expected => expected == Expected::Either,
    };
    let configurations = cases.chunk_by(move |one, next| {
        options.may_share_server(one)
            && options.may_share_server(next)
            && one.shares_server_with(next)
            && excused(one) == excused(next)
            && one.side(Client).agent() == next.side(Client).agent()
    });
    let mut start = 0;
    configurations.flat_map(move |configuration| {
        let positions = Vec::from_iter(start..start + configuration.len());
        start += configuration.len();
        if is_serial { vec![positions] } else { divide(positions, cases, most_cases) }
    })
}

/// Each check that may hang is the first of a server. There it waits for no other such check, and
/// its finding needs no second attempt on a fresh server.
fn divide(positions: Vec<usize>, cases: &[&Case], most_cases: usize) -> Vec<Vec<usize>> {
    let (may_hang, mut others): (Vec<_>, Vec<_>) =
        positions.into_iter().partition(|&position| cases[position].may_hang());
    let after = others.split_off(others.len().saturating_sub(may_hang.len() * CHECKS_AFTER_HANG));
    let mut by_server = deal(&[&may_hang[..], &after].concat(), may_hang.len());
    by_server.extend(deal(&others, others.len().div_ceil(most_cases)));
    by_server
}

/// Neighbours go to different servers, since slow checks tend to stand together.
fn deal(positions: &[usize], servers: usize) -> Vec<Vec<usize>> {
    let of_server = |server| positions.iter().copied().skip(server).step_by(servers).collect();
    (0..servers).map(of_server).collect()
}

impl Iterator for Queue<'_> {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        if let Some(sharing) = self.may_hang.pop_front() {
            return Some(sharing);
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
