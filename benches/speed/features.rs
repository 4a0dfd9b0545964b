//! Agents, conformance, blame and repeats, each through `run` and through the Suite.

use crate::Args;
use crate::commands::{languages, time_command};
use crate::device::{self, Trait};
use crate::measure;
use crate::support::{Project, RUNNER, target, with};
use serde_json::json;

const INTERFACES: [&[&str]; 2] = [&["run"], &["suite", "run"]];

/// TLS is left out, since Apache's py server refuses its own test keys under Python 3.11.
const APACHE_CASES: &str = "_(binary|compact)_(buffered|framed)-ip$";

fn time_both(args: &Args, project: &Project, label: &str, code: i32, flags: &[&str]) {
    for interface in INTERFACES {
        // The Suite takes that one as an argument of its Runs.
        let joint: &[_] =
            if interface[0] == "suite" && flags == ["--no-diagnosis"] { &["--"] } else { &[] };
        let mut command =
            project.command(&[interface, &["--output-dir", "out"], joint, flags].concat());
        time_command(args, &format!("{}, {label}", interface.join(" ")), code, &mut command);
    }
    let cases = measure::codes(&measure::results(&project.path().join("out"))).len();
    println!("    {cases} cases");
}

/// The reference peer under another name, as a user's library.
fn library() -> Project {
    let project = Project::empty();
    let matrix = thrift_cross_peer::reference_matrix(None)
        .replace("\"thrift-cross-peer\"", &format!("{}, \"peer\"", json!(RUNNER)))
        .replace("\"ref\"", "\"mine\"");
    project.write("tests.json", matrix);
    project
}

/// The same cases on one machine, and with the server behind an agent on it.
fn time_agent(args: &Args, project: &Project, server: &str, selection: &str) {
    let remote = format!("a='{RUNNER}' agent");
    let selection: Vec<_> = selection.split(' ').chain(["--socket", "ip,ip-ssl"]).collect();
    let here = [&["--server", server], &selection[..]].concat();
    time_both(args, project, &format!("{server} here"), 0, &here);
    let there = server.replace(',', "@a,") + "@a";
    let flags = [&["--remote", &remote, "--server", &there], &selection[..]].concat();
    time_both(args, project, &format!("{server} behind an agent"), 0, &flags);
}

pub fn time_library(args: &Args) {
    let Some(project) = args.in_checkout() else { return println!("needs --thrift DIR") };
    for side in ["--server", "--client"] {
        let flags = ["--conformance", side, "py", "-R", APACHE_CASES];
        time_both(args, &project, &format!("{side} py"), 1, &flags);
    }
}

/// One case of a short and of a long client: plain, and with each kind of work that the relay has.
pub fn time_relay(args: &Args) {
    for loads in [1, 5_000] {
        let project = |changes| device::project(&[], &[Trait::Loads(loads)], changes);
        let cost = |project: &Project, line: &[&str]| {
            let cost = args.median(|| measure::cost(&mut project.command(line)));
            assert_eq!(cost.code, Some(0), "{line:?}");
            (cost.wall, cost.own_cpu + cost.children_cpu)
        };
        // With an IDL the plain pair would run twice, to see whether all of its calls are oneway.
        let (plain_wall, plain_cpu) = cost(&project(json!({"idl": null})), &["run"]);
        println!("{loads} calls of load: {plain_wall:.3} s, and {plain_cpu:.3} s of CPU");
        let relayed = project(json!({}));
        for pair in [
            "daemon-host.usual-pair",
            "daemon.matches-idl-host",
            "daemon-host.unknown-fields",
            "daemon.unknown-fields-host",
            "daemon-host.split-bytes",
        ] {
            let case = format!("{pair}_binary_framed-ip");
            let (wall, cpu) = cost(&relayed, &["run", "--conformance", &case]);
            println!("    {pair:<32}{:>6.2}x, and {cpu:.2} s of CPU", wall / plain_wall);
        }
    }
}

pub fn time(args: &Args) {
    let library = library();
    time_agent(args, &library, "mine", "--client mine");
    if let Some(project) = args.in_checkout() {
        time_agent(args, &project, "cpp,py", &format!("--client cpp,py -R {APACHE_CASES}"));
    }
    let pouring = Project::new([target("a", "count hang", "pour:2000000000")]);
    let flags = ["--remote", &format!("a='{RUNNER}' agent"), "--server", "a@a"];
    time_both(args, &pouring, "2 GB through the relay", 0, &flags);

    time_both(args, &library, "--conformance", 0, &["--conformance"]);
    let layers =
        ["--conformance", "--protocol", "binary,compact", "--transport", "buffered,framed"];
    time_both(args, &library, "two protocols and transports", 0, &layers);
    time_both(args, &library, "one check", 0, &["--conformance", "--client", "ref.nul"]);

    for protocols in [1, 30] {
        let failing = languages(protocols);
        time_both(args, &failing, "a tenth fail", 1, &[]);
        time_both(args, &failing, "the same, --no-diagnosis", 1, &["--no-diagnosis"]);
    }
    let one = "mine-mine_binary_buffered-ip";
    time_command(args, "explain, one case", 0, &mut library.command(&["explain", one]));
    for (interface, flag) in INTERFACES.into_iter().zip(["--repeat", "--count"]) {
        let line = [interface, &[flag, "200", one]].concat();
        time_command(args, &line.join(" "), 0, &mut library.command(&line));
    }

    let apart = Project::new((0..16_000).map(|number| {
        with(target(&format!("t{number}"), "", ""), json!({"sockets": [format!("s{number}")]}))
    }));
    time_command(
        args,
        "list, 16,000 targets that share no socket",
        0,
        &mut apart.command(&["list"]),
    );
}
