//! Runs a command and reads what it cost.

// Each benchmark uses a part of this.
#![allow(dead_code)]

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use thrift_cross_matrix::CaseId;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub resident_mb: f64,
    pub peak_mb: f64,
    pub descriptors: usize,
}

/// Times are in seconds.
#[derive(Clone, Debug)]
pub struct Cost {
    pub code: Option<i32>,
    pub wall: f64,
    pub own_cpu: f64,
    pub children_cpu: f64,
    /// Ten times a second.
    pub samples: Vec<Sample>,
}

impl Cost {
    pub fn peak_mb(&self) -> Option<f64> {
        self.samples.iter().map(|sample| sample.peak_mb).reduce(f64::max)
    }
}

/// The process with its first child: the guardian of `run`, or the component of `suite run`.
fn sample(pid: u32) -> Option<Sample> {
    let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).ok()?;
    let child = children.split(' ').next().and_then(|child| sample_one(child.parse().ok()?));
    let own = sample_one(pid)?;
    Some(child.map_or(own, |child| Sample {
        resident_mb: own.resident_mb + child.resident_mb,
        peak_mb: own.peak_mb + child.peak_mb,
        descriptors: own.descriptors + child.descriptors,
    }))
}

fn sample_one(pid: u32) -> Option<Sample> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let megabytes = |key: &str| {
        let kibibytes = status.split_once(key)?.1.split_whitespace().next()?;
        Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
    };
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).ok()?.count();
    Some(Sample { resident_mb: megabytes("VmRSS:")?, peak_mb: megabytes("VmHWM:")?, descriptors })
}

/// The command's output is discarded.
pub fn cost(command: &mut Command) -> Cost {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let (running, ended) = mpsc::channel::<()>();
    let began = Instant::now();
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let pid = child.id();
    let sampler = std::thread::spawn(move || {
        let ticks = std::iter::repeat_with(|| ended.recv_timeout(SAMPLE_INTERVAL));
        let ticks = ticks.take_while(|tick| *tick == Err(RecvTimeoutError::Timeout));
        ticks.filter_map(|_| sample(pid)).collect()
    });
    // Left unreaped, since only `stat` tells the process's own CPU from its children's.
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    waitid(WaitId::Pid(Pid::from_child(&child)), options).unwrap();
    let wall = began.elapsed().as_secs_f64();
    drop(running);
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let ticks = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(4);
    let per_second = rustix::param::clock_ticks_per_second() as f64;
    let seconds: Vec<_> = ticks.map(|ticks| ticks.parse::<f64>().unwrap() / per_second).collect();
    Cost {
        samples: sampler.join().unwrap(),
        code: child.wait().unwrap().code(),
        wall,
        own_cpu: seconds[0] + seconds[1],
        children_cpu: seconds[2] + seconds[3],
    }
}

/// The run of median wall time.
pub fn median(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by(|a, b| a.wall.total_cmp(&b.wall));
    costs.swap_remove(costs.len() / 2)
}

pub fn results(folder: &Path) -> Value {
    let path = folder.join("results.json");
    let text = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&text).unwrap()
}

/// Each case's name and code, in the order of the file. test.py lists some cases twice.
pub fn codes(results: &Value) -> Vec<(String, i64)> {
    let row = |row: &Value| {
        let values = std::array::from_fn(|column| row[column].as_str().unwrap());
        (CaseId::from(values).name(), row[7].as_i64().unwrap())
    };
    results["results"].as_array().unwrap().iter().map(row).collect()
}

/// The cases that pass in one and fail in the other, or that only one has.
pub fn differing(reference: &[(String, i64)], other: &[(String, i64)]) -> Vec<String> {
    let reference: BTreeMap<_, _> = reference.iter().cloned().collect();
    let changed = other.iter().filter_map(|(name, code)| match reference.get(name) {
        Some(expected) if (*expected == 0) == (*code == 0) => None,
        expected => Some(format!("{name}: {code}, not {expected:?}")),
    });
    let names: BTreeMap<_, _> = other.iter().cloned().collect();
    let missing = reference.keys().filter(|name| !names.contains_key(*name));
    changed.chain(missing.map(|name| format!("{name}: missing"))).collect()
}

/// How many attempts were made again because of crowding or a reused server.
pub fn reruns(results: &Value) -> u64 {
    match results {
        Value::Array(items) => items.iter().map(reruns).sum(),
        Value::Object(keys) => keys
            .get("reruns")
            .and_then(Value::as_u64)
            .unwrap_or_else(|| keys.values().map(reruns).sum()),
        _ => 0,
    }
}
