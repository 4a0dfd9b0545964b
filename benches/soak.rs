//! Runs a seeded mix of misbehaving programs, and checks every verdict and what is left behind.

mod measure;
#[path = "../tests/support/mod.rs"]
mod support;

use clap::Parser;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::process::ExitCode;
use support::{Project, target, with};

#[derive(Parser)]
struct Args {
    #[arg(long, default_value_t = 20_000)]
    cases: usize,
    #[arg(long, default_value_t = 32)]
    jobs: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Go through `suite run` instead of `run`
    #[arg(long)]
    suite: bool,
    /// Give the Suite the results of a `run` that is made first
    #[arg(long, requires = "suite")]
    durations: bool,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// The cases in one of the test manager's Runs.
const BATCH: usize = 50;
const SOCKETS: [&str; 3] = ["ip", "domain", "abstract"];

/// Its weight in the mix, the server's steps, the client's, and the right code.
const KINDS: [(usize, &str, &str, i64); 20] = [
    (30, "serve", "call", 0),
    (4, "bind sleep:150 serve", "call", 0),
    (4, "run:serve", "call", 0),
    (4, "serve", r"err:No\x20such\x20file\x20or\x20directory stdin call", 0),
    (4, "serve", "daemon:ignore+hang call", 0),
    (4, "hide:ignore+hang serve", "spawn:hang call", 0),
    (2, "errflood:300000 serve", r"out:\x1b[2J\xff line:100000 call", 0),
    (2, "burn:10 serve", "burn:20 call", 0),
    (4, "serve", "call exit:10", 10),
    (4, "serve", "call exit:128", 128),
    (4, "serve", "raise:9", -9),
    (1, "serve", "ignore hang", 128),
    (4, "exit:0", "call", 64),
    (1, "bind hang", "call", 64),
    (2, r"err:Address\x20already\x20in\x20use exit:1", "call", 64),
    (4, "accept raise:15", "call sleep:5", 64),
    (8, "accept sleep:20 exit:0", "call", 64),
    (4, "trap:3 serve", "call", 64),
    (1, "ignore serve", "call", 64),
    (1, "accept raise:19", "call", 64),
];

/// One program that takes the steps of whichever kind its protocol names.
fn by_kind(steps_of: impl Fn(usize) -> &'static str) -> String {
    let guarded =
        |kind| steps_of(kind).split(' ').map(move |step| format!("if:k.{kind}.k:{step} "));
    (0..KINDS.len()).flat_map(guarded).collect()
}

fn socket_files() -> usize {
    let names = std::fs::read_dir("/tmp").unwrap().flatten().map(|entry| entry.file_name());
    names.filter(|name| name.to_string_lossy().starts_with("ThriftTest.thrift.")).count()
}

/// No Suite that is sent the cases in this order can take less.
fn batch_floor(listed: &str, results: &Value) -> f64 {
    let names = measure::codes(results).into_iter().map(|(name, _)| name);
    let details = results["details"].as_array().unwrap();
    let seconds: HashMap<_, _> =
        names.zip(details.iter().map(|it| it["seconds"].as_f64())).collect();
    let in_order: Vec<_> = listed.lines().map(|name| seconds[name].unwrap_or(0.0)).collect();
    in_order.chunks(BATCH).map(|batch| batch.iter().copied().fold(0.0, f64::max)).sum()
}

fn main() -> ExitCode {
    let args = Args::parse();
    let mut random = fastrand::Rng::with_seed(args.seed);
    let lottery: Vec<_> = (0..KINDS.len()).flat_map(|kind| vec![kind; KINDS[kind].0]).collect();
    let protocols: Vec<_> = (0..args.cases.div_ceil(SOCKETS.len()))
        .map(|number| format!("{number:07}k.{}.k", lottery[random.usize(..lottery.len())]))
        .collect();
    // In files, since the results hold every distinct command, which would dwarf any leak.
    let mix = target("a", "steps:server", "steps:client");
    let changes = json!({"protocols": protocols, "sockets": SOCKETS, "delay": 1, "timeout": 1});
    let project = Project::new([with(mix, changes)]);
    project.write("server", by_kind(|kind| KINDS[kind].1));
    project.write("client", by_kind(|kind| KINDS[kind].2));

    let jobs = args.jobs.to_string();
    let files_before = socket_files();
    let mut order = Vec::new();
    if args.durations {
        project.run(&["run", "--jobs", &jobs, "--output-dir", "earlier"]);
        order = vec!["--durations", "earlier/results.json"];
    }
    let suite_run = ["suite", "run", "--output-dir", ".", "--parallel", &jobs];
    let cost = measure::cost(&mut match args.suite {
        true => project.command(&[&suite_run, &order[..]].concat()),
        false => project.command(&["run", "--jobs", &jobs]),
    });
    let left = (project.processes().len(), socket_files().saturating_sub(files_before));

    let results = measure::results(project.path());
    let codes = measure::codes(&results);
    let right = |name: &str| KINDS[name.split('.').nth(1).unwrap().parse::<usize>().unwrap()].3;
    let wrong: Vec<_> = codes.iter().filter(|(name, code)| *code != right(name)).collect();
    for (name, code) in wrong.iter().take(20) {
        println!("{name}: {code}, not {}", right(name));
    }
    let reruns = measure::reruns(&results);
    println!("{} cases in {:.0} s: {} wrong, {reruns} reruns", codes.len(), cost.wall, wrong.len());
    if args.suite {
        let listed = project.run(&[&["suite", "list-cases"], &order[..]].concat()).stdout;
        println!("the slowest of each batch take {:.0} s", batch_floor(&listed, &results));
    }
    println!("left behind: {} processes, {} socket files", left.0, left.1);
    for (index, part) in cost.samples.chunks(cost.samples.len().div_ceil(5).max(1)).enumerate() {
        let megabytes = part.iter().map(|sample| sample.resident_mb).fold(0.0, f64::max);
        let descriptors = part.iter().map(|sample| sample.descriptors).max().unwrap_or(0);
        println!("fifth {}: at most {megabytes:.1} MB and {descriptors} descriptors", index + 1);
    }
    let complete = codes.len() == protocols.len() * SOCKETS.len();
    ExitCode::from(u8::from(!(complete && wrong.is_empty() && left == (0, 0))))
}
