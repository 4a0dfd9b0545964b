//! Usage, and the peer's entry for a tests.json.

use crate::support::run;
use serde_json::{Value, json};
use thrift_cross_peer::{command, reference_matrix};

#[test]
fn the_command_is_consistent() {
    command().debug_assert();
}

#[test]
fn help_is_no_failure() {
    run("server -h").expect(0, "--server-type");
    run("client --help").expect(0, "--testloops");
}

#[test]
fn bad_usage_exits_64() {
    for (words, named) in [
        ("", "server"),
        ("client --protocol=morse", "morse"),
        ("client --threads=0", "--threads"),
        ("client --skip=testNothing", "testNothing"),
        ("client --skip=base-types,structs --skip=containers,exceptions", "nothing to call"),
        ("client --abstract-namespace", "--domain-socket"),
        ("server --port=65536", "--port"),
        ("server --cert=a.pem", "--key"),
        ("server --server-type=nonblocking", "needs --transport=framed or"),
    ] {
        run(words).expect(64, named);
    }
}

#[test]
fn windows_options_are_refused_by_name() {
    for role in ["server", "client"] {
        for (words, name) in [
            ("--named-pipe=a", "--named-pipe"),
            ("--pipe a", "--pipe"),
            ("--anon-pipes", "--anon-pipes"),
            ("--anon-pipes 3 4", "--anon-pipes"),
            ("--transport anonpipe", "--transport=anonpipe"),
        ] {
            run(&format!("{role} {words}")).expect(64, &format!("{name} exists on Windows only"));
        }
    }
}

#[test]
fn a_later_flag_overrides_an_earlier_one() {
    let words = "server --server-type=threaded --server-type=nonblocking";
    run(words).expect(64, "--server-type=nonblocking needs");
}

#[test]
fn the_matrix_names_the_keys_that_the_folder_has() {
    let target = |keys| serde_json::from_str::<Value>(&reference_matrix(keys)).unwrap()[0].take();
    assert_eq!(target(None)["name"], "ref");
    assert_eq!(target(None)["client"]["extra_args"], Value::Null);

    let folder = tempfile::tempdir().unwrap();
    let keys = Some(folder.path());
    let flag = |name, file| format!("--{name}={}/{file}", folder.path().display());
    let server =
        json!(["--server-type=threaded", flag("cert", "server.crt"), flag("key", "server.key")]);
    assert_eq!(target(keys)["server"]["extra_args"], server);
    assert_eq!(target(keys)["client"]["extra_args"], json!([flag("ca", "CA.pem")]));
    std::fs::write(folder.path().join("client.crt"), "").unwrap();
    let client =
        json!([flag("ca", "CA.pem"), flag("cert", "client.crt"), flag("key", "client.key")]);
    assert_eq!(target(keys)["client"]["extra_args"], client);
}
