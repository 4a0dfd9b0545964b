//! `thrift-cross list`, and how every command finds its matrix.

use crate::support::{Project, Ran, with};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};

fn target(name: &str) -> Value {
    json!({
        "name": name,
        "server": {"command": ["serve"]},
        "client": {"command": ["call"], "timeout": 2.5, "env": {"A": "b"}, "workdir": "x/../y"},
        "protocols": ["binary"], "transports": ["framed"], "sockets": ["domain"],
    })
}

#[test]
fn json_has_the_limits_and_both_commands() {
    let ran = Project::new([target("a")]).run(&["list", "--format", "json"]);
    let argv = |program| {
        let socket = "--domain-socket=/tmp/ThriftTest.thrift.9090";
        [program, "--protocol=binary", "--transport=framed", socket, "--port=9090"]
    };
    let expected = json!({
        "name": "a-a_binary_framed-domain", "delay": 5, "timeout": 2.5, "stop_signal": 1,
        "server": {"argv": argv("serve"), "workdir": ".", "env": {}},
        "client": {"argv": argv("call"), "workdir": "y", "env": {"A": "b"}},
    });
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap(), expected);
}

#[test]
fn the_matrix_is_found_in_order_and_never_guessed() {
    let project = Project::empty();
    let lost = project.run(&["list"]);
    assert_eq!((lost.code, &*lost.stdout), (Some(1), ""));
    assert!(lost.stderr.contains("--config") && lost.stderr.contains("--builtin"), "{lost:?}");

    for (file, name) in [("tests.json", "here"), ("test/tests.json", "below")] {
        project.write(file, json!([target(name)]).to_string());
        assert_eq!(project.run(&["list"]).stdout, format!("{name}-{name}_binary_framed-domain\n"));
    }
    for path in [".", "tests.json"] {
        assert!(project.run(&["list", "--config", path]).stdout.starts_with("here-here"));
    }
}

#[test]
fn the_reference_joins_any_matrix() {
    let ran = Project::new([target("a")]).run(&["list", "--with-reference", "--client", "a"]);
    assert!(ran.stdout.lines().any(|name| name == "ref-a_binary_framed-domain"), "{ran:?}");
}

#[test]
fn two_spellings_stop_every_command() {
    let odd = with(target("b"), json!({"transports": ["Framed "]}));
    let project = Project::new([target("a"), odd]);
    for command in [&["list"][..], &["run"], &["suite", "run"]] {
        let ran = project.run(command);
        assert_eq!(ran.code, Some(1), "{ran:?}");
        assert!(ran.stderr.contains(r#""Framed " differs from "framed""#), "{ran:?}");
    }
}

#[test]
fn a_value_without_a_partner_is_named_unless_it_is_the_reference_s() {
    let client = json!({"command": ["thrift-cross-peer", "client"], "transports": ["bufered"]});
    let mine = json!({"server": null, "client": client, "sockets": ["ip"], "timeout": 60});
    let project = Project::new([with(target("a"), mine)]);
    let run = |command: &[&str]| {
        project.run(&[command, &["--with-reference", "-R", "^ref-a_binary_"]].concat())
    };
    let sentence = r#"client "a": no server has the transport "bufered""#;
    assert_eq!(run(&["list"]).stderr, format!("note: {sentence}\n"));
    assert!(run(&["suite", "run"]).stderr.contains(sentence));
    let ran = run(&["run"]);
    assert!(ran.stdout.contains(&format!("for lack of a partner (1):\n  {sentence}\n")), "{ran:?}");
    assert_eq!(project.run(&["list", "--builtin"]).stderr, "");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let protocols: Vec<_> = (0..20_000).map(|number| format!("p{number}")).collect();
    let project = Project::new([with(target("a"), json!({"protocols": protocols}))]);
    let mut list = project.command(&["list"]).spawn().unwrap();
    BufReader::new(list.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let ran = Ran::from(list.wait_with_output().unwrap());
    assert_eq!((ran.code, &*ran.stderr), (Some(141), ""));
}
