//! Knows which processes belong to which test program, even after they have left its session.
//!
//! The runner is a subreaper, so every descendant of a program is below that program or below an
//! orphan that the runner has adopted. An orphan is known by its [mark](crate::mark).

use crate::guardian::Guardian;
use crate::mark::Token;
use crate::procfs::{self, OwnChildren, Stat};
use rustix::process::{self, Pid, Signal, WaitOptions};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::time::{Duration, Instant};
use thrift_cross_engine::{Stray, text};

/// For a wrapper's children, which share its process group, to end by themselves.
pub(crate) const SETTLE: Duration = Duration::from_millis(100);
/// A killed process can be stuck in the kernel, and must not hold up the run for ever.
const DYING: Duration = Duration::from_secs(10);
pub(crate) const CLEANUP_INTERVAL: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Owner {
    /// The program with this mark.
    Program(u64),
    Unknown,
    /// Not a test program's: the guardian, or another child of the runner's own.
    Runner,
}

pub(crate) struct Descendants {
    token: Token,
    session: i32,
    children: OwnChildren,
    pub started: Cell<u64>,
    /// By their marks, those that have not been reaped. One that is being started has no id yet.
    programs: RefCell<BTreeMap<u64, Option<Pid>>>,
    /// Every other child of the runner that has been seen and not reaped.
    owners: RefCell<HashMap<Pid, Owner>>,
    oom_kills: Cell<u64>,
    _guardian: Guardian,
}

impl Descendants {
    pub fn new(token: Token, guardian: Guardian) -> io::Result<Self> {
        process::set_child_subreaper(Some(process::getpid()))?;
        let children = OwnChildren::open();
        let owners = children.list().into_iter().map(|pid| (pid, Owner::Runner)).collect();
        Ok(Self {
            token,
            session: Stat::of(process::getpid()).map_or(0, |own| own.session),
            children,
            started: Cell::new(0),
            programs: RefCell::default(),
            owners: RefCell::new(owners),
            oom_kills: Cell::new(oom_kills()),
            _guardian: guardian,
        })
    }

    /// Gives the mark of a program that is about to be started.
    pub fn announce(&self) -> u64 {
        let mark = self.token.mark(self.started.replace(self.started.get() + 1));
        self.programs.borrow_mut().insert(mark, None);
        mark
    }

    pub fn add(&self, mark: u64, program: Pid) {
        self.programs.borrow_mut().insert(mark, Some(program));
    }

    /// Reaps the program. Until then its id, and so its process group's, cannot be reused.
    pub fn remove(&self, mark: u64) {
        if let Some(Some(program)) = self.programs.borrow_mut().remove(&mark) {
            self.reap(program);
        }
    }

    fn reap(&self, pid: Pid) -> bool {
        let reaped = !matches!(process::waitpid(Some(pid), WaitOptions::NOHANG), Ok(None));
        if reaped {
            self.owners.borrow_mut().remove(&pid);
        }
        reaped
    }

    pub fn programs(&self) -> Vec<Pid> {
        self.programs.borrow().values().flatten().copied().collect()
    }

    pub fn starting(&self) -> usize {
        self.programs.borrow().values().filter(|program| program.is_none()).count()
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
            let is_orphan = |&(pid, owner): &(Pid, Owner)| match owner {
                Owner::Program(mark) => self
                    .programs
                    .borrow()
                    .get(&mark)
                    .is_none_or(|it| it.is_some_and(|it| it != pid)),
                other => other != Owner::Runner,
            };
            let owned = self.children.list().into_iter().map(|pid| (pid, self.owner_of(pid)));
            let adopted: Vec<_> = owned.filter(is_orphan).collect();
            // One that ended after the list was read has left orphans that the list lacks.
            if adopted.iter().filter(|&&(pid, _)| self.reap(pid)).count() == 0 {
                return adopted;
            }
        }
    }

    fn owner_of(&self, pid: Pid) -> Owner {
        let find = || {
            let program =
                self.programs.borrow().iter().find(|(_, it)| **it == Some(pid)).map(|it| *it.0);
            match program.or_else(|| self.token.mark_of(pid)) {
                Some(mark) => Owner::Program(mark),
                // No test program is ever in the runner's session.
                None if Stat::of(pid).is_some_and(|it| it.session == self.session) => Owner::Runner,
                None => Owner::Unknown,
            }
        };
        *self.owners.borrow_mut().entry(pid).or_insert_with(find)
    }

    /// The orphans that may be this program's.
    pub fn orphans_of(&self, mark: u64) -> Vec<Pid> {
        self.orphans().into_iter().filter(|it| it.1.may_be(mark)).map(|it| it.0).collect()
    }

    /// Whether no running program but `ended` could still have a use for such an orphan.
    fn is_abandoned(&self, owner: Owner, ended: u64) -> bool {
        !self.programs.borrow().keys().any(|&mark| mark != ended && owner.may_be(mark))
    }
}

impl Owner {
    fn may_be(self, mark: u64) -> bool {
        self == Owner::Program(mark) || self == Owner::Unknown
    }
}

fn oom_kills() -> u64 {
    procfs::value_of(&procfs::read("/proc/vmstat"), "oom_kill").unwrap_or(0)
}

/// Ends what a program has left behind, a step at a time.
pub(crate) struct Cleanup {
    mark: u64,
    group: i32,
    began: Instant,
    settle: Duration,
    killed: HashSet<Pid>,
    pub strays: Vec<Stray>,
}

impl Cleanup {
    pub fn new(program: Pid, mark: u64, settle: Duration) -> Self {
        let group = program.as_raw_pid();
        let began = Instant::now();
        Self { mark, group, began, settle, killed: HashSet::new(), strays: Vec::new() }
    }

    /// Returns true once nothing is left.
    pub fn step(&mut self, descendants: &Descendants) -> bool {
        let mut orphans = descendants.orphans();
        orphans.retain(|&(pid, owner)| {
            self.killed.contains(&pid) || descendants.is_abandoned(owner, self.mark)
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
                    if owner != Owner::Program(self.mark) {
                        name += ", which may be another program's";
                    }
                    self.strays.push(Stray { id: process.pid.as_raw_pid() as u64, name });
                }
            }
        }
        orphans.is_empty() || self.began.elapsed() > DYING
    }
}
