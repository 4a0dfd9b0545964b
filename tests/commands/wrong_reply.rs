//! The whole pipeline can fail: a wrong Thrift reply ends as a failed case of the Suite.

use crate::support::{Project, Ran};

const CASE: &str = "ref-ref_compact_framed-ip";

fn run_with(arguments: &[&str]) -> Ran {
    let flags = ["suite", "run", "--builtin", "--test-filter", CASE, "--"];
    Project::empty().run(&[&flags, arguments].concat())
}

#[test]
fn right_replies_pass() {
    let ran = run_with(&[]);
    assert_eq!(ran.code, Some(0), "{ran:?}");
    assert!(ran.stdout.contains(&format!("[PASSED]\t{CASE}\n")), "{ran:?}");
}

#[test]
fn a_wrong_reply_fails_with_the_bits_of_its_group() {
    for (methods, reason) in [
        ("testI64", "client exited 1\n"),
        ("testNest", "client exited 2\n"),
        ("testMap", "client exited 4: containers\n"),
        ("testException", "client exited 8: exceptions\n"),
        ("testNest,testException", "client exited 10: structs, exceptions\n"),
    ] {
        let ran = run_with(&["--server-arg", &format!("--wrong-reply={methods}")]);
        assert_eq!(ran.code, Some(1), "{ran:?}");
        assert!(ran.stdout.contains(&format!("[FAILED]\t{CASE}\n")), "{ran:?}");
        assert!(ran.stdout.contains(reason), "{ran:?}");
        assert!(ran.stdout.contains("[client]   received: "), "{ran:?}");
    }
}
