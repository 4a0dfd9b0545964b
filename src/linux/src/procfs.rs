//! Reads what `/proc` says of a process. One that has gone reads as empty.

use crate::pause_lock;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, getpid, test_kill_process};
use std::fs;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;

const PAGE: usize = 4096;

/// Without `CONFIG_PROC_CHILDREN`, children are found by reading every process.
static LISTS_CHILDREN: LazyLock<bool> =
    LazyLock::new(|| Path::new("/proc/thread-self/children").exists());

pub(crate) fn check() -> io::Result<()> {
    match fs::read_link("/proc/self")? == Path::new(&getpid().to_string()) {
        true => Ok(()),
        false => Err(io::Error::other("it belongs to another PID namespace")),
    }
}

/// Reads a file of the kernel's from its start. This takes half the calls of `fs::read`.
pub(crate) fn reread(file: impl AsFd) -> String {
    let mut bytes = Vec::new();
    let mut page = [0; PAGE];
    while let Ok(read) = rustix::io::pread(&file, &mut page, bytes.len() as u64) {
        bytes.extend_from_slice(&page[..read]);
        // The kernel stops short of a page only at the end, or before a record that does not fit.
        if read < PAGE / 2 {
            break;
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub(crate) fn read(path: impl AsRef<Path>) -> String {
    let file = rustix::fs::open(path.as_ref(), OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty());
    file.map(reread).unwrap_or_default()
}

/// The number after `key` in a file of `key value` lines.
pub(crate) fn value_of(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        (words.next() == Some(key)).then(|| words.next()?.parse().ok())?
    })
}

fn numbered<T: FromStr>(folder: &str) -> impl Iterator<Item = T> + use<T> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub(crate) fn own_descriptors() -> Vec<i32> {
    numbered("/proc/self/fd").collect()
}

pub(crate) fn process_ids() -> impl Iterator<Item = Pid> {
    numbered("/proc").filter_map(Pid::from_raw)
}

fn exists(pid: Pid) -> bool {
    test_kill_process(pid) != Err(Errno::SRCH)
}

/// A process's `stat` file, or a thread's.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stat {
    pub pid: Pid,
    pub name: String,
    pub state: char,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// Of all its threads, living or not, and of the children that it has waited for.
    pub cpu_ticks: u64,
    pub threads: u64,
    /// Whether it has a handler for SIGALRM.
    pub catches_alarm: bool,
}

impl Stat {
    /// Under `hidepid`, a process that keeps to itself has no file, and reads as a sleeping one.
    pub fn of(pid: Pid) -> Option<Self> {
        let hidden = || Self::parse(&format!("{pid} (hidden) S{}", " 0".repeat(17)));
        Self::parse(&read(format!("/proc/{pid}/stat"))).or_else(|| exists(pid).then(hidden)?)
    }

    pub fn parse(text: &str) -> Option<Self> {
        // The name may hold any character, brackets too.
        let (pid, rest) = text.split_once(" (")?;
        let (name, rest) = rest.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split(' ').take(32).collect();
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        let id = |index: usize| fields.get(index)?.parse::<i32>().ok();
        Some(Self {
            pid: Pid::from_raw(pid.parse().ok()?)?,
            name: name.into(),
            state: rest.chars().next()?,
            parent: id(1)?,
            group: id(2)?,
            session: id(3)?,
            cpu_ticks: (11..=14).map(number).sum::<Option<u64>>()?,
            threads: number(17)?,
            catches_alarm: number(31).is_some_and(|caught| caught >> (libc::SIGALRM - 1) & 1 == 1),
        })
    }

    /// A process whose first thread has ended shows as a zombie while the others go on.
    pub fn has_ended(&self) -> bool {
        matches!(self.state, 'Z' | 'X') && self.threads <= 1
    }

    pub fn thread_ids(&self) -> Vec<Pid> {
        thread_ids(self.pid, self.threads)
    }

    fn children(&self) -> Vec<Pid> {
        children(self.pid, &self.thread_ids())
    }
}

/// A `count` of one saves reading the folder.
pub(crate) fn thread_ids(process: Pid, count: u64) -> Vec<Pid> {
    if count <= 1 {
        return vec![process];
    }
    numbered(&format!("/proc/{process}/task")).filter_map(Pid::from_raw).collect()
}

pub(crate) fn children(process: Pid, threads: &[Pid]) -> Vec<Pid> {
    if !*LISTS_CHILDREN {
        return children_by_scan(process);
    }
    let list = |thread| pids(&read(format!("/proc/{process}/task/{thread}/children")));
    threads.iter().flat_map(list).collect()
}

fn pids(list: &str) -> Vec<Pid> {
    list.split(' ').filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}

fn children_by_scan(parent: Pid) -> Vec<Pid> {
    process_ids()
        .filter_map(Stat::of)
        .filter(|each| each.parent == parent.as_raw_pid())
        .map(|each| each.pid)
        .collect()
}

/// The children of the runner's first thread, which is where orphans arrive.
pub(crate) struct OwnChildren(Option<fs::File>);

impl OwnChildren {
    pub fn open() -> Self {
        Self(fs::File::open(format!("/proc/self/task/{}/children", getpid())).ok())
    }

    pub fn list(&self) -> Vec<Pid> {
        // A scan also finds the other threads' children, which must have their marks by then.
        let scan = || {
            let _no_start = pause_lock::lock();
            children_by_scan(getpid())
        };
        self.0.as_ref().map_or_else(scan, |file| pids(&reread(file)))
    }
}

/// The processes `roots` and all their descendants, read as they are asked for.
pub(crate) fn tree(mut roots: Vec<Pid>) -> impl Iterator<Item = Stat> {
    let mut last: Option<Stat> = None;
    std::iter::from_fn(move || {
        roots.extend(last.take().iter().flat_map(Stat::children));
        last = std::iter::from_fn(|| roots.pop()).find_map(Stat::of);
        last.clone()
    })
}

/// The value that a variable had when the process started.
pub(crate) fn variable(pid: Pid, name: &str) -> Option<String> {
    let environment = fs::read(format!("/proc/{pid}/environ")).ok()?;
    let mut entries = environment.split(|&byte| byte == 0);
    let value =
        entries.find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    Some(String::from_utf8_lossy(value).into_owned())
}

/// The soft limit. `None` if there is none.
pub(crate) fn file_lock_limit(pid: Pid) -> Option<u64> {
    let limits = read(format!("/proc/{pid}/limits"));
    limits.split_once("Max file locks")?.1.split_whitespace().next()?.parse().ok()
}

/// One that keeps its descriptors private is taken at its word.
pub(crate) fn may_hold_socket(pid: Pid, inode: u64) -> bool {
    let Ok(entries) = fs::read_dir(format!("/proc/{pid}/fd")) else { return exists(pid) };
    let socket = format!("socket:[{inode}]");
    entries.flatten().any(|entry| match fs::read_link(entry.path()) {
        Ok(link) => link == Path::new(&socket),
        Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_shift_the_fields() {
        let text = "7 (a) R (b) S 1 2 3 0 -1 0 0 0 0 0 10 20 30 40 20 0 5 0 99 1 1";
        let stat = Stat::parse(text).unwrap();
        assert_eq!((&*stat.name, stat.state), ("a) R (b", 'S'));
        assert_eq!((stat.parent, stat.group, stat.session), (1, 2, 3));
        assert_eq!((stat.cpu_ticks, stat.threads), (100, 5));
    }

    #[test]
    fn both_ways_of_finding_children_agree() {
        use std::process::{Command, Stdio};
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let pid = Pid::from_child(&child);
        assert!(children_by_scan(getpid()).contains(&pid));
        assert!(tree(vec![getpid()]).any(|process| process.pid == pid));
        child.wait().unwrap();
        assert!(!children_by_scan(getpid()).contains(&pid));
    }
}
