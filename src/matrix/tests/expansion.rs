//! From `tests.json` to cases and commands.

use serde_json::{Value, json};
use std::time::Duration;
use thrift_cross_matrix::{Address, Case, Definition, Matrix, Role, Selection, Source};

fn definition(targets: Value) -> Definition {
    Definition::new("", "Linux", Source::new("tests.json", targets.to_string()))
}

fn load(targets: Value) -> Matrix {
    Matrix::new(&definition(targets), &Selection::default()).unwrap()
}

fn target(name: &str, changes: Value) -> Value {
    let mut target = json!({
        "name": name, "server": {"command": ["serve"]}, "client": {"command": ["call"]},
        "protocols": ["p"], "transports": ["t"], "sockets": ["ip"],
    });
    target.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    target
}

fn names(matrix: &Matrix) -> Vec<&str> {
    matrix.cases().map(Case::name).collect()
}

fn line(case: &Case, role: Role) -> String {
    case.argv(role, &Address { port: 7, path: "/s".into() }, &["--added".into()]).join("|")
}

#[test]
fn sides_pair_on_the_spec_and_are_passed_their_own_implementation() {
    let matrix = load(json!([target(
        "a",
        json!({
            "protocols": ["binary", "multi"],
            "server": {"command": ["serve"], "protocols": ["binary:multi", "json"]},
            "client": {"command": ["call"], "protocols": ["multi:binary"]},
        })
    )]));
    assert_eq!(names(&matrix), ["a-a_binary_t-ip", "a-a_multi-binary_t-ip", "a-a_multi_t-ip"]);
    let mixed = matrix.find("a-a_multi-binary_t-ip").unwrap();
    assert!(line(mixed, Role::Server).contains("--protocol=multi|"));
    assert!(line(mixed, Role::Client).contains("--protocol=binary|"));
}

#[test]
fn lists_are_joined_and_everything_else_is_replaced() {
    let matrix = load(json!([target(
        "a",
        json!({
            "command": ["run"], "env": {"A": "1"}, "workdir": "root", "extra_args": ["last"],
            "transports": ["zlib"], "sockets": ["abstract"], "comment": 5,
            "server": {"command": ["s"], "env": {"B": "2"}, "remote_args": ["--for-client"]},
            "client": {"workdir": "./x/../../y/", "join_args": true},
        })
    )]));
    let case = matrix.cases().next().unwrap();
    let flags = "--protocol=p|--transport=zlib|--zlib|--abstract-namespace|--domain-socket=/s|--port=7|--added";
    assert_eq!(line(case, Role::Server), format!("run|s|{flags}|last"));
    assert_eq!(
        line(case, Role::Client),
        format!("run|--for-client {}|last", flags.replace('|', " "))
    );
    let [server, client] = Role::BOTH.map(|role| case.side(role));
    assert_eq!(json!([server.env, client.env]), json!([{"B": "2"}, {"A": "1"}]));
    assert_eq!(json!([server.workdir, client.workdir]), json!(["root", "../y"]));
}

#[test]
fn each_socket_has_its_arguments() {
    let arguments = |socket: &str| {
        let matrix = load(json!([target("a", json!({"sockets": [socket]}))]));
        Role::BOTH.map(|role| {
            let argv = matrix.cases().next().unwrap().argv(
                role,
                &Address { port: 7, path: "/s".into() },
                &[],
            );
            argv[3..argv.len() - 1].join(" ")
        })
    };
    assert_eq!(arguments("carrier-pigeon"), ["", ""]);
    assert_eq!(arguments("ip-ssl"), ["--ssl"; 2]);
    assert_eq!(arguments("domain"), ["--domain-socket=/s"; 2]);
    let activated = ["--emulate-socketactivation --domain-socket=/s", "--domain-socket=/s"];
    assert_eq!(arguments("domain-socketactivated"), activated);
}

#[test]
fn the_larger_limit_wins_and_zero_is_unset() {
    let matrix = load(json!([
        target("a", json!({"delay": 2, "timeout": 0, "stop_signal": 15, "client": null})),
        target("b", json!({"delay": 0.5, "stop_signal": 2, "server": null})),
    ]));
    let case = matrix.cases().next().unwrap();
    let seconds = Duration::from_secs;
    assert_eq!((case.delay(), case.timeout(), case.stop_signal()), (seconds(2), seconds(5), 15));
}

#[test]
fn a_side_names_its_own_platforms_or_takes_the_root_s() {
    let matrix = load(json!([
        target(
            "a",
            json!({
                "platforms": ["Darwin"], "client": {"command": ["call"], "platforms": []},
                "server": {"command": ["serve"], "platforms": ["Linux"]},
            })
        ),
        target("b", json!({"platforms": [], "server": {}})),
    ]));
    assert_eq!(names(&matrix), ["a-b_p_t-ip"]);
}

#[test]
fn the_cases_of_one_server_configuration_stand_together() {
    let both = |name| target(name, json!({"protocols": ["q", "p"]}));
    let matrix = load(json!([both("b"), both("a"), both("a")]));
    let pairs = ["b-b_p", "b-a_p", "b-b_q", "b-a_q", "a-b_p", "a-a_p", "a-b_q", "a-a_q"];
    assert_eq!(names(&matrix), pairs.map(|pair| format!("{pair}_t-ip")));
    let shares = |one, other| {
        matrix.cases().nth(one).unwrap().shares_server_with(matrix.cases().nth(other).unwrap())
    };
    assert_eq!([shares(0, 1), shares(1, 2), shares(0, 4)], [true, false, false]);
}

#[test]
fn features_take_the_place_of_the_clients() {
    let feature = |name| {
        json!({
            "name": name, "command": ["check"], "remote_args": ["--limit"],
            "protocols": ["p"], "transports": ["t"], "sockets": ["ip"],
        })
    };
    let mut definition = definition(json!([target("a", json!({"protocols": ["p", "q"]}))]));
    definition.features =
        Some(Source::new("features", json!([feature("tls"), feature("size")]).to_string()));
    let selection =
        Selection { features: Some(vec!["^s".parse().unwrap()]), ..Selection::default() };
    let matrix = Matrix::new(&definition, &selection).unwrap();
    assert_eq!(names(&matrix), ["a-size_p_t-ip"]);
    assert!(matrix.unpaired().is_empty());
    assert!(line(matrix.cases().next().unwrap(), Role::Server).starts_with("serve|--limit|"));
}

#[test]
fn filters_narrow_the_selection_but_not_what_exists() {
    let mut definition = definition(json!(["cpp", "py", "go"].map(|name| target(name, json!({})))));
    definition.known_failures.entries.extend(["py-go_p_t-ip".into(), "gone".into()]);
    let mut selection = Selection { server: vec!["cpp,,, py".into()], ..Selection::default() };
    selection.regex = "-go_".parse().ok();
    let selected = |selection: &Selection| Matrix::new(&definition, selection).unwrap();
    let matrix = selected(&selection);
    assert_eq!(names(&matrix), ["cpp-go_p_t-ip", "py-go_p_t-ip"]);
    assert!(matrix.defines("go-go_p_t-ip") && matrix.find("go-go_p_t-ip").is_none());
    assert_eq!(matrix.stale_known_failures(), ["gone"]);
    selection.known.only = true;
    assert_eq!(names(&selected(&selection)), ["py-go_p_t-ip"]);
    selection.known.skip = true;
    assert_eq!(selected(&selection).cases().len(), 0);
}

#[test]
fn a_mistaken_filter_is_an_error() {
    let definition = definition(json!(["cpp", "py", "nodejs"].map(|name| target(name, json!({})))));
    let error = |server: &str| {
        let selection = Selection { server: vec![server.into()], ..Selection::default() };
        Matrix::new(&definition, &selection).unwrap_err().to_string()
    };
    for (typed, nearest) in [("ccp", "cpp"), ("yp", "py"), ("Python", "py"), ("node", "nodejs")] {
        let said =
            format!("--server {typed}: tests.json has no such target; the nearest is {nearest:?}");
        assert_eq!(error(typed), said);
    }
    assert_eq!(error(","), "no case matches --server=,");
    let refusal = "(?!ssl)".parse::<thrift_cross_matrix::Pattern>().unwrap_err();
    assert!(refusal.starts_with("cannot take this regex: look-around"), "{refusal}");
}
