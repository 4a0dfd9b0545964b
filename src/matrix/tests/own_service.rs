//! The keys and placeholders of a target that has a service of its own.

use serde_json::{Value, json};
use std::fs;
use thrift_cross_matrix::{Address, Definition, Matrix, Role, Selection};

const FILES: [(&str, &str); 5] = [
    ("device.thrift", "service Device {}"),
    ("two.thrift", "service Device {} service Lamp {}"),
    ("broken.thrift", "service Device {\n  void f(1: Missing m)\n}"),
    ("extends.thrift", "include \"base.thrift\" service Device extends base.Base {}"),
    ("shared/base.thrift", "service Base { void ping() }"),
];

/// Each target is the same one with these changes. Errors come without the folder's path.
fn load(changes: &[Value]) -> Result<Matrix, String> {
    let target = |changes: &Value| {
        let mut target = json!({
            "name": "a", "server": {"command": ["serve"]}, "client": {"command": ["call"]},
            "protocols": ["p"], "transports": ["t"], "sockets": ["ip"],
        });
        target.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        target
    };
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("shared")).unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let file = folder.path().join("tests.json");
    fs::write(&file, Value::from_iter(changes.iter().map(target)).to_string()).unwrap();
    let selection = Selection::default();
    let matrix = Matrix::new(&Definition::read(&file, "Linux", &selection).unwrap(), &selection);
    matrix.map_err(|error| error.to_string().replace(&format!("{}/", folder.path().display()), ""))
}

#[test]
fn sides_pair_only_on_the_same_service() {
    let matrix = load(&[
        json!({"name": "test"}),
        json!({"name": "one", "idl": "two.thrift", "service": "Device"}),
        json!({"name": "two", "idl": "device.thrift", "server": null}),
        json!({"name": "lamp", "idl": "two.thrift", "service": "Lamp", "client": null}),
        json!({"name": "elsewhere", "idl": "absent.thrift", "platforms": ["Fuchsia"]}),
    ]);
    let matrix = matrix.unwrap();
    let names = Vec::from_iter(matrix.cases().map(|case| case.name()));
    assert_eq!(names, ["test-test_p_t-ip", "one-one_p_t-ip", "one-two_p_t-ip"]);
    assert_eq!(matrix.unpaired(), [r#"server "lamp": no client has the service Lamp"#]);
}

#[test]
fn includes_are_sought_in_the_given_folders() {
    let matrix = load(&[json!({"idl": "extends.thrift", "idl_includes": ["shared"]})]).unwrap();
    let service = matrix.cases().next().unwrap().side(Role::Client).service().unwrap();
    assert!(service.method("ping").is_some());
}

#[test]
fn a_mistake_is_named_with_its_target() {
    let told_port = json!({"command": ["call", "{port}"]});
    let mistakes = [
        (json!({"idl": "absent.thrift"}), "absent.thrift: cannot read it"),
        (json!({"idl": "broken.thrift"}), "broken.thrift:2:13: "),
        (json!({"idl": "two.thrift"}), "name one of Device, Lamp"),
        (json!({"idl": "two.thrift", "service": "device"}), "no service device, only Device"),
        (json!({"idl": "device.thrift", "idl_includes": ["no"]}), "the include folder no:"),
        (json!({"service": "Device"}), "expected the path of the .thrift file"),
        (json!({"idl": ""}), "expected the path of the .thrift file"),
        (json!({"IDL": "device.thrift"}), r#"write "idl""#),
        (json!({"client": {"command": ["call-{protocol}"]}}), "cannot hold a placeholder"),
        (json!({"client": told_port, "protocols": ["p", "q"]}), "put {protocol} into"),
        (json!({"client": told_port, "transports": ["t", "u"]}), "put {transport} into"),
        (json!({"client": told_port, "sockets": ["domain"]}), "put {socket_path} into"),
        (json!({"client": told_port, "sockets": ["ip", "ip-ssl"]}), "cannot tell them apart"),
    ];
    for (changes, words) in mistakes {
        let error = load(&[changes]).unwrap_err();
        assert!(error.starts_with(r#"tests.json: target 1 ("a")"#), "{error}");
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn placeholders_are_filled_in_and_other_braces_are_kept() {
    let address = Address { port: 7, path: "/s{port}".into() };
    let lines = |client: Value, sockets: &[&str]| {
        let changes = json!({"client": client, "protocols": ["p:mine"], "sockets": sockets});
        let matrix = load(&[changes]).unwrap();
        Vec::from_iter(matrix.cases().map(|case| {
            let variables = case.environment(Role::Client, &address).into_values();
            let argv = case.argv(Role::Client, &address, &["--added".into()]);
            Vec::from_iter(variables.chain(argv)).join(" ")
        }))
    };
    let own = json!({"command": ["c", "{protocol}/{transport}", "{a:{port}}", "<{socket_path}>"]});
    let filled = ["c mine/t {a:7} </s{port}> --added", "c mine/t {a:7} <> --added"];
    assert_eq!(lines(own, &["domain", "ip"]), filled);
    let in_variable = json!({"command": ["c"], "env": {"AT": "h:{port}"}});
    assert_eq!(lines(in_variable, &["ip"]), ["h:7 c --added"]);
    let others = json!({"command": ["c", "${port} {{port}} {host} {} {protocol}"]});
    let generated =
        "c ${port} {{port}} {host} {} mine --protocol=mine --transport=t --port=7 --added";
    assert_eq!(lines(others, &["ip"]), [generated]);
}
