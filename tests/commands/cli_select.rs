//! Choosing cases by name and by value, and mistakes in doing so.

use crate::cli_support::{assert_has, expect, name, project, set_known};
use crate::support::{Project, target, with};
use serde_json::json;

#[test]
fn names_and_values_choose_the_same_cases_for_every_command() {
    let project = project("call");
    for (words, chosen) in [
        ("b-a_binary_http-ip a-a_binary_http-ip", "a-a b-a"),
        ("*-b_*_http-*", "a-b b-b"),
        ("--involving a --transport http", "a-a a-b b-a"),
        ("--involving a --involving b --server b --transport=http --socket ip", "b-a b-b"),
        ("b-* --protocol binary --transport http --client a", "b-a"),
    ] {
        let names: Vec<_> = chosen.split(' ').map(|pair| name(pair, "http")).collect();
        for command in ["run --dry-run", "list", "suite list-cases"] {
            let ran = expect(&project, 0, &format!("{command} {words}"));
            let mut listed: Vec<_> = ran.stdout.lines().collect();
            listed.sort_unstable();
            assert_eq!(listed, names, "{command} {words}");
        }
    }
    assert_has(&expect(&project, 0, "run a-b_binary_http-ip").stdout, "0 failed of 1 tests");
    let ran = expect(&project, 0, "suite run a-b_binary_http-ip -- --retry-count 1");
    assert_has(&ran.stdout, "1 out of 1 tests passed");
}

#[test]
fn a_protocol_finds_its_variants() {
    let protocols = ["binary", "compact", "compact:accelc", "multic", "multic:multiac", "multij"];
    let project = Project::new([with(target("a", "", ""), json!({"protocols": protocols}))]);
    let count =
        |value| expect(&project, 0, &format!("list --protocol {value}")).stdout.lines().count();
    let values = ["compact", "accelc", "multic", "accelc-compact", "binary,json"];
    assert_eq!(values.map(count), [8, 3, 4, 1, 2]);
}

#[test]
fn a_transport_finds_its_other_names_and_all_that_was_paired_on_it() {
    let transports = ["evhttp", "fastframed", "zlib:squeezed"];
    let project = Project::new([with(target("a", "", ""), json!({"transports": transports}))]);
    let listed = |value| expect(&project, 0, &format!("list --transport {value}")).stdout;
    let expected = ["evhttp", "fastframed", "squeezed"].map(|it| format!("a-a_binary_{it}-ip\n"));
    assert_eq!(["http", "framed", "zlib"].map(listed), expected);
}

#[test]
fn one_mistyped_word_among_good_ones_is_an_error() {
    let project = project("call");
    for (words, said) in [
        ("--involving a,B", "--involving B: tests.json has no such target; the nearest is \"b\""),
        (
            "--transport http,frmaed",
            "--transport frmaed: no case has that; the nearest is \"framed\"",
        ),
        ("a-* b-a_binary_htp-ip", "named b-a_binary_htp-ip; the nearest is b-a_binary_http-ip"),
        ("a-* --server b", "no case matches a-* --server=b"),
    ] {
        assert_has(&expect(&project, 1, &format!("run {words}")).stderr, said);
    }
}

#[test]
fn what_is_asked_for_by_name_fails_if_it_is_not_built() {
    let unbuilt = with(target("b", "", ""), json!({"workdir": "absent"}));
    let project = Project::new([target("a", "serve", "call"), unbuilt]);
    expect(&project, 0, "run a-*");
    for words in ["a-a_binary_buffered-ip a-b_binary_buffered-ip", "--involving a,b"] {
        assert_has(&expect(&project, 1, &format!("run {words}")).stdout, "client b is not built");
    }
}

#[test]
fn a_mistyped_flag_suggests_a_near_one_or_none() {
    let project = project("call");
    for (words, near) in [
        ("run --protocl x", Some("--protocol")),
        ("run --sever a", Some("--server")),
        ("suite run --counts 2", Some("--count")),
        ("run --loop 3", None),
        ("run --pretty", None),
        ("list --repeat 3", None),
    ] {
        let said = expect(&project, 2, words).stderr;
        let tip = said.lines().find_map(|line| Some(line.split_once("tip: ")?.1.to_owned()));
        assert_eq!(tip, near.map(|flag| format!("a similar argument exists: '{flag}'")), "{said}");
    }
}

#[test]
fn the_shortest_abbreviations_of_earlier_releases_keep_their_meaning() {
    let project = project("call");
    let flags = "se:server c:client f:features reg:regex o:only-known-failures \
        only-known_:only-known-failures sk:skip-known-failures ret:retry-count j:jobs d:dry-run \
        v:verbose p:print-expected-failures pr:print-expected-failures u:update-expected-failures \
        co:config conf:config bu:builtin w:with-reference pa:pairwise sh:shard rer:rerun-failed \
        reu:reuse-servers server-:server-arg server-a:server-arg client-:client-arg \
        ou:output-dir ju:junit ba:baseline st:strict str:strict";
    for (short, long) in flags.split(' ').filter_map(|pair| pair.split_once(':')) {
        // The error for a value too few, or for one that is wrong, names the flag in full.
        let names_it = |end: &str| {
            let said = project.run(&["run", "--dry-run", &format!("--{short}{end}")]).stderr;
            let mut words = said.split([' ', '\'']);
            !said.contains("unexpected argument") && words.any(|it| it == format!("--{long}"))
        };
        assert!(names_it("") || names_it("=("), "--{short}");
    }
}

#[test]
fn nothing_but_skips_fails_a_whole_run_and_a_merge_but_no_shard() {
    let on_tcp = target("a", "tcp serve", "tcp call");
    let project = Project::new([with(on_tcp, json!({"sockets": ["ip", "domain"], "delay": 1}))]);
    let said = "Nothing was tested: every selected case was skipped.";
    assert_has(&expect(&project, 1, "run --socket domain --junit junit.xml").stdout, said);
    assert_has(&project.read("junit.xml"), "errors=\"1\"");
    expect(&project, 0, "run --socket domain --shard 1/2 --output-dir one");
    expect(&project, 0, "run --socket domain --shard 2/2 --output-dir two");
    assert_has(&expect(&project, 1, "merge one two --output-dir all").stdout, said);
    expect(&project, 0, "run -o");
    set_known(&project, &["a-a_binary_buffered-domain".into()]);
    expect(&project, 0, "run -s --socket domain");
}
