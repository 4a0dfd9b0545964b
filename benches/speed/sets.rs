//! Whole runs: their time, their floor, and their verdicts against those of `-j1`.

use crate::measure::{self, Cost};
use crate::support::{Project, RUNNER, compile_actor, target, with};
use crate::{Args, Part};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Command;

const JOBS_TO_TRY: [&str; 6] = ["4", "8", "16", "32", "64", "128"];

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn protocols(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("p{number}")).collect()
}

/// One way of running a set, and how its verdicts compare.
struct Timed {
    cost: Cost,
    cases: usize,
    reruns: u64,
    differences: Vec<String>,
}

struct Set<'a> {
    args: &'a Args,
    /// Where its tests.json is.
    folder: PathBuf,
    selection: Vec<&'static str>,
    reference: Option<Vec<(String, i64)>>,
}

impl Set<'_> {
    fn time(&mut self, runs: u8, mut run: impl FnMut(&Self, &Path) -> (Cost, PathBuf)) -> Timed {
        let mut costs = Vec::new();
        let mut cases = 0;
        let mut reruns = 0;
        let mut differences = Vec::new();
        for _ in 0..runs {
            let output = Project::empty();
            let (cost, written) = run(self, output.path());
            let results = measure::results(&written);
            let codes = measure::codes(&results);
            let reference = self.reference.get_or_insert_with(|| codes.clone());
            differences.extend(measure::differing(reference, &codes));
            (cases, reruns) = (codes.len(), reruns + measure::reruns(&results));
            costs.push(cost);
        }
        Timed { cost: measure::median(costs), cases, reruns, differences }
    }

    fn command(&self, subcommand: &[&str], output: &Path) -> Command {
        let mut command = Command::new(RUNNER);
        command.args(subcommand).arg("--config").arg(&self.folder).arg("--output-dir").arg(output);
        command.args(&self.selection).env_remove("THRIFT_CROSSTEST_CONCURRENCY");
        command
    }

    fn ours(&mut self, runs: u8, before: &[&str], after: &[&str]) -> Timed {
        let timed = self.time(runs, |set, output| {
            (measure::cost(set.command(before, output).args(after)), output.into())
        });
        let label = [before, after].concat().join(" ");
        timed.show(label.split('=').next().unwrap())
    }

    fn test_py(&mut self, runs: u8, jobs: &[&str]) -> Timed {
        let timed = self.time(runs, |set, _| {
            let mut command = set.args.test_py(&set.folder);
            (measure::cost(command.args(&set.selection).args(jobs)), set.folder.clone())
        });
        timed.show(&format!("test.py {}", jobs.join(" ")))
    }
}

impl Timed {
    fn show(self, label: &str) -> Self {
        let Self { cost, cases, reruns, differences } = &self;
        let wall = cost.wall;
        let differing = differences.len();
        println!(
            "{label:<26}{wall:>8.2} s {cases:>5} cases {reruns:>3} reruns {differing:>3} differing"
        );
        differences.iter().take(3).for_each(|difference| println!("    {difference}"));
        self
    }
}

/// test.py runs the tests.json beside it, so it is copied to a matrix of ours.
fn own_matrix(args: &Args, project: &Project, tests_json: &str) -> PathBuf {
    project.write("test/tests.json", tests_json);
    let folder = project.path().join("test");
    if let Some(upstream) = args.test_folder() {
        let parts = ["test.py", "crossrunner"].map(|part| upstream.join(part));
        assert!(Command::new("cp").arg("-r").args(parts).arg(&folder).status().unwrap().success());
    }
    folder
}

pub fn time(part: Part, args: &Args) {
    let project = Project::empty();
    let (folder, selection) = match (part, args.test_folder()) {
        (Part::A, Some(folder)) => (folder, "--server cpp,rs --client cpp,rs"),
        (Part::B, Some(folder)) => (
            folder,
            "--server cpp,py,nodejs --client cpp,py,nodejs -R _(binary|compact)_(buffered|framed)-",
        ),
        (Part::A | Part::B, None) => return println!("needs --thrift DIR"),
        (Part::C, _) => {
            let actor = compile_actor(&["-Ctarget-feature=+crt-static"]);
            let tiny = json!([{
                "name": "c",
                "server": {"command": [actor, "serve:anyone"]},
                "client": {"command": [actor, "call"]},
                "protocols": protocols(600), "transports": ["buffered"], "sockets": ["ip"],
            }]);
            (own_matrix(args, &project, &tiny.to_string()), "")
        }
        _ => {
            let peer = format!("{}, \"peer\"", json!(RUNNER));
            let builtin =
                thrift_cross_peer::reference_matrix(None).replace("\"thrift-cross-peer\"", &peer);
            (own_matrix(args, &project, &builtin), "")
        }
    };
    let selection = selection.split_whitespace().collect();
    let mut set = Set { args, folder, selection, reference: None };
    if !args.quick {
        set.ours(1, &["run"], &["-j1"]);
    }
    let ours = set.ours(args.runs, &["run"], &[]);
    let mut ways = vec![
        ("run", ours.cost.wall),
        ("suite run", set.ours(args.runs, &["suite", "run"], &["--run-disabled"]).cost.wall),
    ];
    if part == Part::A {
        let earlier = Project::empty();
        measure::cost(&mut set.command(&["run"], earlier.path()));
        let timed = set.time(args.runs, |set, _| {
            let mut command = set.command(&["suite", "run", "--run-disabled"], earlier.path());
            (measure::cost(&mut command), earlier.path().into())
        });
        let label = "suite run, a second time";
        ways.push((label, timed.show(label).cost.wall));
    }
    if part == Part::B {
        ways.push((
            "--reuse-servers",
            set.ours(args.runs, &["run"], &["--reuse-servers"]).cost.wall,
        ));
    }
    let floor = ours.cost.children_cpu / cores() as f64;
    let own_ms = ours.cost.own_cpu * 1000.0 / ours.cases as f64;
    let above = (ours.cost.wall / floor - 1.0) * 100.0;
    println!(
        "floor {floor:.2} s; run is {above:.0}% above it, and uses {own_ms:.2} ms of CPU a case"
    );
    if args.quick || args.thrift.is_none() {
        return;
    }

    let default = set.test_py(args.runs, &[]).cost.wall;
    let tried = JOBS_TO_TRY.map(|jobs| (jobs, set.test_py(1, &["-j", jobs])));
    let best = tried.iter().min_by(|(_, a), (_, b)| {
        a.differences.len().cmp(&b.differences.len()).then(a.cost.wall.total_cmp(&b.cost.wall))
    });
    let jobs = best.unwrap().0;
    let best = set.test_py(args.runs, &["-j", jobs]).cost.wall;
    for (way, wall) in ways {
        println!(
            "{way}: {:.2}x test.py's default, {:.2}x its best (-j{jobs})",
            default / wall,
            best / wall
        );
    }
}

/// Sets that are made to mislead the scheduler. Every case of one has the same right code.
pub fn time_crowds(args: &Args) {
    let crowds = [
        ("clients idle for 1 s, then compute for 1 s", 60, "serve", "call sleep:1000 burn:1000", 0),
        ("servers do so", 60, "accept sleep:1000 burn:1000 serve", "call call", 0),
        ("clients idle for 3 s", 90, "serve", "call sleep:3000", 0),
        ("clients hang", 60, "serve", "call hang", 128),
        ("clients spin for ever", 8, "serve", "call burn:100000", 128),
    ];
    for (label, cases, server, client, code) in crowds {
        println!("{label}:");
        let changes = json!({"protocols": protocols(cases), "delay": 5, "timeout": 5});
        let project = Project::new([with(target("c", server, client), changes)]);
        let name = |protocol| (format!("c-c_{protocol}_buffered-ip"), code);
        let reference = Some(protocols(cases).into_iter().map(name).collect());
        let mut set = Set { args, folder: project.path().into(), selection: Vec::new(), reference };
        set.ours(1, &["run"], &[]);
    }
}
