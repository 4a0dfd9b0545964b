//! Plants seeded faults in real processes, and counts how often `run` names the right side.

#[path = "../tests/planted/mod.rs"]
mod planted;
#[path = "../tests/support/mod.rs"]
mod support;

use clap::Parser;
use fastrand::Rng;
use planted::{FLAWED_METHODS, Flaw, Habit, Pair, Plan};
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Instant;
use thrift_cross_matrix::Role::{self, Client, Server};
use thrift_cross_results::{AtFault, Blame};

#[derive(Parser)]
struct Args {
    /// How many faults are planted
    #[arg(long, default_value = "100")]
    count: NonZeroUsize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run the same faults a second time, beside this many threads that never rest
    #[arg(long, default_value_t = 0)]
    busy_loops: usize,
    /// How many faults are tried at once. Most of their time is spent waiting for a time-out
    #[arg(long, default_value = "6")]
    jobs: NonZeroUsize,
    /// Print the blames that are right too
    #[arg(long)]
    verbose: bool,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

const LEAST_PERCENT_RIGHT: usize = 95;
const TIMEOUT_SECONDS: u32 = 4;
const PROTOCOLS: [&str; 7] = ["binary", "compact", "json", "header", "multi", "multic", "multij"];
const TRANSPORTS: [&str; 4] = ["buffered", "framed", "http", "zlib"];

const OF_EITHER_SIDE: [Flaw; 13] = [
    Flaw::WrongType,
    Flaw::WrongKind,
    Flaw::SpoiledStart,
    Flaw::NoEnd,
    Flaw::HalfThenClose,
    Flaw::LongFrame,
    Flaw::WrongHttp,
    Flaw::Uncompressed,
    Flaw::Close,
    Flaw::Exit,
    Flaw::Crash,
    Flaw::Hang,
    Flaw::ExitAfterwards,
];
const OF_SERVERS: [Flaw; 6] = [
    Flaw::WrongValue,
    Flaw::WrongSequence,
    Flaw::WrongName,
    Flaw::Exception,
    Flaw::Twice,
    Flaw::StrayBytes,
];
const OF_CLIENTS: [Flaw; 3] = [Flaw::HangAfterwards, Flaw::NoWait, Flaw::NeverConnects];

/// A pair, and the side of it that has the flaw.
struct Trial {
    pair: Pair,
    side: Role,
}

fn draw(random: &mut Rng) -> Trial {
    let side = random.choice(Role::BOTH).unwrap();
    let own = if side == Server { &OF_SERVERS[..] } else { &OF_CLIENTS };
    let flaw = random.choice([&OF_EITHER_SIDE, own].concat()).unwrap();
    let mut pair = Pair {
        protocol: random.choice(PROTOCOLS).unwrap(),
        transport: match flaw {
            Flaw::LongFrame => "framed",
            Flaw::WrongHttp => "http",
            Flaw::Uncompressed => "zlib",
            _ => random.choice(TRANSPORTS).unwrap(),
        },
        socket: random.choice(["ip", "domain"]).unwrap(),
        timeout_seconds: TIMEOUT_SECONDS,
        ..Pair::new(Plan::right(), Plan::right())
    };
    pair.plans[side] = Plan::flawed(flaw, random.choice(FLAWED_METHODS).unwrap());

    let is_binary = ["binary", "multi"].contains(&pair.protocol);
    let slow = random.choice(Role::BOTH).unwrap();
    // Each habit with its chance, and the sides that get it.
    let habits: [(Habit, f64, &[Role]); 8] = [
        (Habit::Slow, 0.25, &[slow]),
        (Habit::OldHead, if is_binary { 0.3 } else { 0.0 }, &Role::BOTH),
        (Habit::SplitWrites, 0.2, &[Server]),
        (Habit::SplitWrites, 0.2, &[Client]),
        (Habit::Chunked, 0.3, &Role::BOTH),
        (Habit::Noisy, 0.2, &Role::BOTH),
        (Habit::OneInstance, 0.2, &[Client]),
        (Habit::Pipelines, 0.2, &[Client]),
    ];
    for (habit, chance, sides) in habits {
        if random.f64() < chance {
            sides.iter().for_each(|&side| pair.plans[side].habits.push(habit));
        }
    }
    Trial { pair, side }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Right,
    /// That includes a case that passed, or has no blame.
    Unknown,
    /// The side without the flaw is named, alone or with the other.
    WrongSide,
}

impl Trial {
    fn run(&self) -> Blame {
        let project = self.pair.project(&[]);
        project.run(&["run"]);
        let blame = project.json("results.json")["details"][0]["blame"].take();
        let none = || Blame { sentence: "the case has no blame".into(), ..Blame::default() };
        serde_json::from_value::<Option<Blame>>(blame).unwrap().unwrap_or_else(none)
    }

    fn mark(&self, blame: &Blame) -> Mark {
        match blame.side {
            AtFault::Unknown => Mark::Unknown,
            side if side == self.side.into() => Mark::Right,
            _ => Mark::WrongSide,
        }
    }
}

/// One blame for each trial, in their order.
fn run_all(trials: &[Trial], jobs: usize, busy_loops: usize) -> Vec<Blame> {
    let next = AtomicUsize::new(0);
    let is_done = AtomicBool::new(false);
    let work = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        taken.map_while(|at| Some((at, trials.get(at)?.run()))).collect::<Vec<_>>()
    };
    let parts: Vec<_> = thread::scope(|scope| {
        for _ in 0..busy_loops {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        let parts = workers.into_iter().map(|worker| worker.join()).collect();
        is_done.store(true, Relaxed);
        parts
    });
    let mut blames: Vec<_> = parts.into_iter().flat_map(Result::unwrap).collect();
    blames.sort_by_key(|&(at, _)| at);
    blames.into_iter().map(|(_, blame)| blame).collect()
}

/// Prints the counts, and gives the blames and whether they are good enough.
fn measure(trials: &[Trial], args: &Args, busy_loops: usize) -> (Vec<Blame>, bool) {
    let began = Instant::now();
    let blames = run_all(trials, args.jobs.get(), busy_loops);
    let mut marks = Vec::new();
    for (number, (trial, blame)) in trials.iter().zip(&blames).enumerate() {
        let mark = trial.mark(blame);
        if mark != Mark::Right || args.verbose {
            println!("fault {number}: {mark:?}, {} {:?}", trial.pair.case_name(), trial.pair.plans);
            println!("  {:?}: {}", blame.side, blame.sentence);
            blame.evidence.iter().for_each(|line| println!("  {line}"));
        }
        marks.push(mark);
    }
    let count = |mark| marks.iter().filter(|&&other| other == mark).count();
    let [right, unknown, wrong] = [Mark::Right, Mark::Unknown, Mark::WrongSide].map(count);
    println!(
        "{} faults beside {busy_loops} busy loops, in {:.0} s: {right} right, {unknown} unknown, {wrong} wrong side",
        trials.len(),
        began.elapsed().as_secs_f64()
    );
    (blames, wrong == 0 && 100 * right >= LEAST_PERCENT_RIGHT * trials.len())
}

fn main() -> ExitCode {
    planted::run_if_started_as_program();
    let args = Args::parse();
    let mut random = Rng::with_seed(args.seed);
    let trials: Vec<_> = (0..args.count.get()).map(|_| draw(&mut random)).collect();
    let (idle, mut is_good) = measure(&trials, &args, 0);
    if args.busy_loops > 0 {
        let (busy, is_good_when_busy) = measure(&trials, &args, args.busy_loops);
        is_good &= is_good_when_busy;
        let differing = |differ: fn(&Blame, &Blame) -> bool| {
            (0..trials.len()).filter(|&at| differ(&idle[at], &busy[at])).collect::<Vec<_>>()
        };
        let in_side = differing(|idle, busy| idle.side != busy.side);
        let in_method =
            differing(|idle, busy| idle.side == busy.side && idle.method != busy.method);
        println!("{} blames differ in their side: {in_side:?}", in_side.len());
        println!("{} more differ in their method: {in_method:?}", in_method.len());
    }
    ExitCode::from(u8::from(!is_good))
}
