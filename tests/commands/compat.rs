//! `thrift-cross compat`.

use crate::support::{Project, Ran};

const DEVICE: &str = "enum Mode { A, B } service Device { Mode mode() void reboot(1: i32 delayS) }";

fn compat(old: &str, new: &str, flags: &[&str]) -> Ran {
    let project = Project::empty();
    project.write("old.thrift", old);
    project.write("new.thrift", new);
    project.write("lib/base.thrift", "service Base { void ping() }");
    project.run(&[&["compat", "old.thrift", "new.thrift"], flags].concat())
}

#[track_caller]
fn expect(ran: &Ran, code: i32, words: &str) {
    let is_said = ran.stdout.contains(words) || ran.stderr.contains(words);
    assert!(ran.code == Some(code) && is_said, "{ran:?}");
}

#[test]
fn a_changed_type_breaks_both_directions() {
    let ran = compat(DEVICE, &DEVICE.replace("i32", "i64"), &[]);
    expect(&ran, 1, "BREAKS Device.reboot, argument delayS: the client writes i32, but the server");
    expect(&ran, 1, "This breaks old clients with new servers, and new clients with old servers.");
}

#[test]
fn what_is_removed_breaks_and_what_is_added_is_noted() {
    for (part, broken) in [
        ("void reboot(1: i32 delayS)", "This breaks old clients with new servers."),
        (", B", "This breaks new clients with old servers."),
    ] {
        let smaller = DEVICE.replace(part, "");
        expect(&compat(DEVICE, &smaller, &[]), 1, broken);
        expect(&compat(&smaller, DEVICE, &[]), 0, "  note   Device.");
    }
    expect(&compat(DEVICE, "", &[]), 1, "BREAKS Device: the server has no such service");
}

#[test]
fn all_services_and_unused_types_count_unless_a_service_is_named() {
    for extra in ["service Other { i8 f() }", "struct Stored { 1: i8 a }"] {
        let old = format!("{DEVICE} {extra}");
        let new = old.replace("i8", "bool");
        expect(&compat(&old, &new, &[]), 1, "writes i8");
        expect(&compat(&old, &new, &["--service", "Device"]), 0, "Methods compared: 2.");
    }
}

#[test]
fn it_never_passes_with_nothing_compared() {
    for old in ["", "service Device {}", "struct Gone {}"] {
        expect(&compat(old, DEVICE, &[]), 1, "there is nothing to compare");
    }
    expect(&compat(DEVICE, DEVICE, &["--service", "Devise"]), 1, "no service Devise, only Device");
    expect(&compat(DEVICE, "service {", &[]), 1, "new.thrift:1:9: expected a name");
    expect(&compat(DEVICE, DEVICE, &["-I", "nowhere"]), 1, "the include folder nowhere");

    let project = Project::empty();
    project.write("a.thrift", DEVICE);
    expect(&project.run(&["compat", "a.thrift", "./a.thrift"]), 1, "both versions are the file");
    expect(&project.run(&["compat", "a.thrift", "b.thrift"]), 1, "b.thrift: cannot read it");
}

#[test]
fn an_include_that_both_versions_share_is_pointed_out() {
    let idl = "include 'base.thrift' service Device extends base.Base {}";
    expect(&compat(idl, idl, &[]), 1, "`base.Base` needs base.thrift");
    expect(&compat(idl, idl, &["-I", "lib"]), 0, "both versions include the same lib/base.thrift");
}
