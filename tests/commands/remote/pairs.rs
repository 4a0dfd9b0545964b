//! The cases that an agent adds, and their verdicts.

use super::{both_ways, only};
use crate::support::{ACTOR, Project, RUNNER, target, with};
use serde_json::{Value, json};

/// The pair in both directions gives this message.
fn expect(pair: Value, words: &str) {
    let [server, client] = ["server", "client"].map(|role| [only(role, pair.clone())]);
    both_ways(&server, &client, |places| places.expect(&places.run(&[]), &[("a-a@x", words)]));
    both_ways(&client, &server, |places| places.expect(&places.run(&[]), &[("a@x-a", words)]));
}

#[test]
fn an_agents_targets_pair_with_all_others_over_tcp() {
    let sockets = json!({"sockets": ["ip", "domain"]});
    let project = Project::new([with(target("a", "serve", "call"), sockets)]);
    let agents = ["x", "y"].map(|name| format!("--remote={name}='{RUNNER}' agent"));
    let listed =
        project.run(&["list", &agents[0], &agents[1]]).stdout.replace("_binary_buffered", "");
    let mut names: Vec<_> = listed.lines().collect();
    names.sort();
    let expected = "a-a-domain a-a-ip a-a@x-ip a-a@y-ip a@x-a-ip a@x-a@y-ip a@y-a-ip a@y-a@x-ip";
    assert_eq!(names.join(" "), expected);
    let ran = project.run(&["run", "--strict", &agents[0], &agents[1], "--server", "a@x,a@y"]);
    assert!(ran.code == Some(0) && ran.stdout.contains("0 failed of 4 tests"), "{ran:#?}");
    assert!(
        project.run(&["list", &agents[0], &agents[0]]).stderr.contains("two agents are named x")
    );
}

#[test]
fn real_thrift_passes_with_no_file_at_either_end() {
    let agent = format!("--remote=x={} '{RUNNER}' agent --builtin", *super::ISOLATED);
    let ran =
        Project::empty().run(&["run", "--with-reference", &agent, "-R", "@.*_(json|header)_"]);
    assert!(ran.code == Some(0) && ran.stdout.contains("0 failed of 32 tests"), "{ran:#?}");
}

#[test]
fn half_close_and_reset_reach_the_other_side() {
    expect(target("a", "count hang", "pour:5000000"), "");
    expect(target("a", "abort hang", "await-reset"), "");
}

#[test]
fn the_server_is_dialled_only_when_the_client_dials() {
    // This server exits 9 at a connection that sends nothing.
    expect(target("a", "serve", "sleep:200 exit:4"), "client exited 4: containers");
    expect(target("a", "serve", "call call call"), "");
}

#[test]
fn each_kind_of_failure_is_what_it_is_on_one_machine() {
    let short = |pair, key: &str| with(pair, json!({ key: 0.5 }));
    expect(target("a", "serve", "raise:11"), "client was killed by signal 11");
    expect(target("a", "serve", "exit:0"), "passes with no working server");
    expect(short(target("a", "serve", "hang"), "timeout"), "timed out after 0.5 s");
    expect(short(target("a", "bind hang", "call"), "delay"), "did not listen within 0.5 s");
    expect(target("a", "exit:3", "call"), "server exited 3 before it listened");
    expect(target("a", "accept raise:11", "call"), "before it was told to stop");
    expect(target("a", "accept alarm:30 hang", "call"), "by signal 14 (SIGALRM) before it");
    expect(target("a", "trap:3 serve", "call"), "server exited 3 when told to stop");
}

#[test]
fn output_leftovers_and_commands_are_the_agents() {
    let client = r"hide:mark:up+hang await:up:1 out:\x1b[2J flood:3000000 out:last call exit:8";
    let pair = target("a", "serve", client);
    both_ways(&[only("server", pair.clone())], &[only("client", pair)], |places| {
        places.expect(&places.run(&[]), &[("a-a@x", "client exited 8")]);
        let log = places.here.read("log/a-a@x_binary_buffered-ip_client.log");
        let expected = ["\\x1b[2J\n", "\nlast\n", "left behind: actor"];
        assert!(log.contains("bytes left out") && expected.iter().all(|it| log.contains(it)));
        let commands = places.here.json("results.json")["commands"].to_string();
        assert!(commands.contains(&format!("# on x: cd {}", places.there.path().display())));
    });
}

#[test]
fn what_is_not_built_there_is_skipped_unless_it_is_named() {
    let unbuilt = with(target("b", "serve", "call"), json!({"workdir": "b"}));
    let here = [only("client", target("a", "", "call"))];
    both_ways(&here, &[target("a", "serve", "call"), unbuilt], |places| {
        // A folder of that name on the runner means nothing.
        places.here.write("b/file", "");
        places.expect(&places.run(&[]), &[("a@x-a", "")]);
        assert_eq!(places.here.json("results.json")["skipped"][0]["case"][0], "b@x");
        places.expect(&places.run(&["--server", "b@x"]), &[("b@x-a", "server b@x is not built")]);
    });
}

#[test]
fn a_stalled_or_flooding_pair_holds_up_no_other() {
    let pair = |name: &str, server, client| {
        with(target(name, server, client), json!({"protocols": [name]}))
    };
    let pairs = [
        pair("flood", "count hang", "spawn:mark:up+pour:900000000000 await:done:1 exit:5"),
        pair("good", "serve mark:done", "await:up:2 sleep:300 call call call mark:passed exit:4"),
        pair("stall", "listen await:done:1 exit:0", "mark:up pour:900000000000"),
    ];
    let [servers, clients] =
        ["server", "client"].map(|role| pairs.clone().map(|it| only(role, it)));
    both_ways(&servers, &clients, |places| {
        let parallel = if places.interface == ["run"] { "--jobs=3" } else { "--parallel=3" };
        // A diagnosis of the stalled pair would only sit out its time limit.
        let last_of_run: &[_] = if places.interface == ["run"] { &[] } else { &["--"] };
        let flags = [&[parallel], last_of_run, &["--no-diagnosis"]].concat();
        let runner = places.command(&places.agent(), &flags).spawn().unwrap();
        crate::support::eventually("the good pair is done", || places.there.marks("passed") == 1);
        let status = std::fs::read_to_string(format!("/proc/{}/status", runner.id())).unwrap();
        let kilobytes = status.split("RssAnon:").nth(1).and_then(|it| it.split_whitespace().next());
        assert!(kilobytes.unwrap().parse::<usize>().unwrap() < 50_000, "{status}");
        places.here.write("done", "\n");
        places.there.write("done", "\n");
        let ran = places.wait_for(runner);
        let ended = "before it was told to stop";
        places.expect(
            &ran,
            &[("flood-flood@x", "exited 5"), ("good-good@x", "exited 4"), ("stall-stall@x", ended)],
        );
    });
}

#[test]
fn time_on_the_link_does_not_count_against_a_limit() {
    let pair = |name, client| {
        with(target(name, "serve", client), json!({"timeout": 1.5, "protocols": [name]}))
    };
    let pairs = [
        pair("chatty", "call call call call call call call call call call call call"),
        pair("slow", "call sleep:4000"),
    ];
    let [servers, clients] =
        ["server", "client"].map(|role| pairs.clone().map(|it| only(role, it)));
    both_ways(&clients, &servers, |places| {
        let config = places.there.path().display();
        let agent = format!("'{}' 'slow:50:{RUNNER}+agent+--config+{config}'", ACTOR.display());
        let ran = places.wait_for(places.command(&agent, &[]).spawn().unwrap());
        places.expect(&ran, &[("chatty@x-chatty", ""), ("slow@x-slow", "timed out")]);
    });
}

#[test]
fn known_failures_reruns_and_shards_know_an_agents_cases() {
    let project = Project::new([target("a", "serve", "call")]);
    project
        .write("x/tests.json", json!([only("client", target("b", "", "call exit:4"))]).to_string());
    let agent = format!("--remote=x='{RUNNER}' agent --config x");
    let run = |flags: &[&str]| project.run(&[&["run", &agent], flags].concat());
    let summary = run(&[]).stdout;
    let again = summary
        .lines()
        .find_map(|line| line.strip_prefix("To run them again: thrift-cross"))
        .unwrap();
    let mut shell = std::process::Command::new("sh");
    let pasted =
        shell.args(["-c", &format!("'{RUNNER}'{again}")]).current_dir(project.path()).output();
    assert!(String::from_utf8(pasted.unwrap().stdout).unwrap().contains("1 failed of 1 tests"));

    assert_eq!(project.run(&["run", "-U", "merge"]).code, Some(0));
    for shard in ["1", "2"] {
        assert_eq!(run(&["--shard", &format!("{shard}/2"), "--output-dir", shard]).code, Some(0));
    }
    assert!(project.run(&["merge", "1", "2", "--output-dir", "all"]).stdout.contains("of 2 tests"));
    // Without the agent, its entries are neither stale nor removed.
    assert!(!project.run(&["run"]).stdout.contains("b@x"));
    assert_eq!(project.run(&["run", "-U", "overwrite"]).code, Some(0));
    assert_eq!(project.json("known_failures_Linux.json"), json!(["a-b@x_binary_buffered-ip"]));
}

#[test]
fn pasting_an_agents_script_of_several_lines_does_nothing() {
    let script = json!({"client": {"command": ["sh", "-c", "true\ntouch pasted\nexit 8"]}});
    let pair = with(target("a", "serve", ""), script);
    both_ways(&[only("server", pair.clone())], &[only("client", pair)], |places| {
        places.expect(&places.run(&[]), &[("a-a@x", "client exited 8")]);
        let results = places.here.json("results.json");
        let log = places.here.read("log/a-a@x_binary_buffered-ip_client.log");
        let logged = log.split_once("Executing: ").unwrap().1.split_once("Directory: ").unwrap().0;
        for command in [results["commands"][1].as_str().unwrap(), logged] {
            assert!(command.contains("\n# on x: touch pasted\n"), "{command}");
            let mut shell = std::process::Command::new("sh");
            let status = shell.args(["-c", command]).current_dir(places.here.path()).status();
            assert!(status.unwrap().success() && !places.here.path().join("pasted").exists());
        }
    });
}
