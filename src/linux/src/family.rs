//! Knows which processes belong to which test program, even after they have left its session.
//!
//! The runner is a subreaper, so every descendant of a program is below that program or below an
//! orphan that the runner has adopted. An orphan is traced by its session, by a variable in its
//! environment, or by the output pipes that it holds.

use crate::guardian::Guardian;
use crate::procfs::{self, OwnChildren, Stat};
use rustix::process::{self, Pid, Signal, WaitOptions};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::time::{Duration, Instant};
use thrift_cross_engine::{Stray, text};

/// Set to the runner's token and the program's serial number.
pub(crate) const MARKER: &str = "THRIFT_CROSS_PROGRAM";

/// For a wrapper's children, which share its process group, to end by themselves.
const SETTLE: Duration = Duration::from_millis(100);
/// A killed process can be stuck in the kernel, and must not hold up the run for ever.
const DYING: Duration = Duration::from_secs(10);
pub(crate) const SWEEP_INTERVAL: Duration = Duration::from_millis(1);

/// What marks the descendants of one program.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marks {
    /// Also its session and process group.
    pub pid: Pid,
    pub pipes: [u64; 2],
}

/// The program that `process` descends from, as far as its session and pipes show.
pub(crate) fn trace<K>(
    process: &Stat,
    mut programs: impl Iterator<Item = (K, Marks)> + Clone,
) -> Option<K> {
    let by_session = programs.clone().find(|(_, marks)| marks.pid.as_raw_pid() == process.session);
    let by_pipe = || {
        let pipes: Vec<_> = procfs::inodes(process.pid, "pipe")?.collect();
        programs.find(|(_, marks)| marks.pipes.iter().any(|pipe| pipes.contains(pipe)))
    };
    by_session.or_else(by_pipe).map(|(key, _)| key)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Owner {
    Program(u64),
    /// Untraceable: one of the programs with a lower serial number.
    Before(u64),
    /// Not a test program's: the guardian, or a child from before the runner's own `exec`.
    Nobody,
}

pub(crate) struct Family {
    token: String,
    session: i32,
    children: OwnChildren,
    next_serial: Cell<u64>,
    programs: RefCell<BTreeMap<u64, Marks>>,
    /// Every child of the runner that has been seen and not reaped.
    owners: RefCell<HashMap<Pid, Owner>>,
    oom_kills: Cell<u64>,
    guardian: Guardian,
}

impl Family {
    pub fn new(token: &str, guardian: Guardian) -> io::Result<Self> {
        process::set_child_subreaper(Some(process::getpid()))?;
        let children = OwnChildren::open();
        let owners = children.list().into_iter().map(|pid| (pid, Owner::Nobody)).collect();
        Ok(Self {
            token: token.into(),
            session: Stat::of(process::getpid()).map_or(0, |own| own.session),
            children,
            next_serial: Cell::new(0),
            programs: RefCell::default(),
            owners: RefCell::new(owners),
            oom_kills: Cell::new(oom_kills()),
            guardian,
        })
    }

    /// The value of [`MARKER`] for the program that is added next.
    pub fn next_marker(&self) -> String {
        format!("{}-{}", self.token, self.next_serial.get())
    }

    pub fn add(&self, marks: Marks) -> u64 {
        let serial = self.next_serial.replace(self.next_serial.get() + 1);
        self.programs.borrow_mut().insert(serial, marks);
        self.guardian.record(marks);
        serial
    }

    /// Reaps the program. Until then its id, and so its process group's, cannot be reused.
    pub fn remove(&self, serial: u64) {
        if let Some(marks) = self.programs.borrow_mut().remove(&serial) {
            self.guardian.forget(marks.pid);
            self.reap(marks.pid);
        }
    }

    fn reap(&self, pid: Pid) -> bool {
        let reaped = !matches!(process::waitpid(Some(pid), WaitOptions::NOHANG), Ok(None));
        if reaped {
            self.owners.borrow_mut().remove(&pid);
        }
        reaped
    }

    pub fn program_ids(&self) -> Vec<Pid> {
        self.programs.borrow().values().map(|marks| marks.pid).collect()
    }

    /// Whether the kernel has killed a process for memory that no other program has accounted for.
    pub fn claim_oom_kill(&self) -> bool {
        let unclaimed = oom_kills() > self.oom_kills.get();
        self.oom_kills.update(|claimed| claimed + u64::from(unclaimed));
        unclaimed
    }

    /// The adopted processes that still run. Those that have ended are reaped.
    fn orphans(&self) -> Vec<(Pid, Owner)> {
        loop {
            let adopted = self.adopted();
            // One that ended after the list was read has left orphans that the list lacks.
            if adopted.iter().filter(|&&(pid, _)| self.reap(pid)).count() == 0 {
                return adopted;
            }
        }
    }

    fn adopted(&self) -> Vec<(Pid, Owner)> {
        let programs: HashSet<_> = self.program_ids().into_iter().collect();
        let owned =
            self.children.list().into_iter().filter(|pid| !programs.contains(pid)).filter_map(
                |pid| {
                    let known = self.owners.borrow().get(&pid).copied();
                    let owner =
                        known.or_else(|| Stat::of(pid).map(|process| self.owner_of(&process)))?;
                    self.owners.borrow_mut().insert(pid, owner);
                    Some((pid, owner))
                },
            );
        owned.filter(|&(_, owner)| owner != Owner::Nobody).collect()
    }

    fn owner_of(&self, process: &Stat) -> Owner {
        // No test program is ever in the runner's session.
        if process.session == self.session {
            return Owner::Nobody;
        }
        let programs = self.programs.borrow();
        let by_marker = || {
            let marker = procfs::variable(process.pid, MARKER)?;
            marker.strip_prefix(&self.token)?.strip_prefix('-')?.parse().ok()
        };
        let serial = trace(process, programs.iter().map(|(&serial, &marks)| (serial, marks)));
        serial
            .or_else(by_marker)
            .map_or_else(|| Owner::Before(self.next_serial.get()), Owner::Program)
    }

    /// The orphans that may be this program's.
    pub fn orphans_of(&self, serial: u64) -> Vec<Pid> {
        let possible = |owner| match owner {
            Owner::Program(owner) => owner == serial,
            Owner::Before(limit) => serial < limit,
            Owner::Nobody => false,
        };
        self.orphans()
            .into_iter()
            .filter(|&(_, owner)| possible(owner))
            .map(|each| each.0)
            .collect()
    }

    /// Whether no running program but `ended` could still have a use for such an orphan.
    fn is_abandoned(&self, owner: Owner, ended: u64) -> bool {
        let programs = self.programs.borrow();
        match owner {
            Owner::Program(serial) => serial == ended || !programs.contains_key(&serial),
            Owner::Before(limit) => programs.range(..limit).all(|(&serial, _)| serial == ended),
            Owner::Nobody => false,
        }
    }
}

fn oom_kills() -> u64 {
    procfs::value_of(&procfs::read("/proc/vmstat"), "oom_kill").unwrap_or(0)
}

/// Ends what a program has left behind, a step at a time.
pub(crate) struct Sweep {
    serial: u64,
    group: i32,
    began: Instant,
    settle: Duration,
    killed: HashSet<Pid>,
    pub strays: Vec<Stray>,
}

impl Sweep {
    pub fn new(serial: u64, program: Pid) -> Self {
        let (group, began) = (program.as_raw_pid(), Instant::now());
        Self { serial, group, began, settle: SETTLE, killed: HashSet::new(), strays: Vec::new() }
    }

    pub fn at_once(self) -> Self {
        Self { settle: Duration::ZERO, ..self }
    }

    /// Returns true once nothing is left.
    pub fn step(&mut self, family: &Family) -> bool {
        let mut orphans = family.orphans();
        orphans.retain(|&(pid, owner)| {
            self.killed.contains(&pid) || family.is_abandoned(owner, self.serial)
        });
        let settling = self.began.elapsed() < self.settle;
        for &(root, owner) in &orphans {
            // The whole tree is read first: a parent's death takes its list of children with it.
            let tree: Vec<_> = procfs::tree(vec![root]).collect();
            if settling && tree.first().is_some_and(|orphan| orphan.group == self.group) {
                continue;
            }
            for process in tree.into_iter().filter(|process| !process.has_ended()) {
                let _ = process::kill_process(process.pid, Signal::KILL);
                if self.killed.insert(process.pid) {
                    let mut name = text::printable(process.name.as_bytes()).replace('\n', " ");
                    if owner != Owner::Program(self.serial) {
                        name += ", which may be another program's";
                    }
                    self.strays.push(Stray { id: process.pid.as_raw_pid() as u64, name });
                }
            }
        }
        orphans.is_empty() || self.began.elapsed() > DYING
    }
}
