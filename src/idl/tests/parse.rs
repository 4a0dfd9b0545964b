//! What an IDL means, and what is said of a wrong one.

use std::io;
use std::path::{Path, PathBuf};
use thrift_cross_idl::limits::{MAX_BYTES, MAX_FILES};
use thrift_cross_idl::{
    Cause, Error, Idl, Requiredness, Sources, Struct, Type, Value, compare, compare_versions,
};

const LANGUAGE: &str = r#"
namespace * demo
namespace py demo.py (a = "b")
cpp_include "<deque>"
/** A doc comment. */ # A comment.
enum Mode { OFF, ON = 0x10 (x), NEXT; BACK = -2 } // A comment.
typedef map cpp_type "m" <string, Later> (a) Table (b = 'c');
const i32 LIMIT = +7
const list<double> RATES = [1, -.5e1; LIMIT]
const Later FIRST = { "mode": Mode.ON, 'text': "a\"\n" }
struct Later xsd_all {
  1: required Mode mode = 17 xsd_optional xsd_nillable xsd_attrs { 1: i32 a },
  string text
  -5: optional Later & next;
  0: byte service = true
  2: uuid id = "{00112233-4455-6677-8899-aabbccddeeff}"
} (final)
union Choice { 1: required i16 a 2: set<binary> b = {} }
exception Busy {}
service Base { async void ping() }
service Device extends Base { Table get(1: optional list<Choice> all) throws (1: Busy busy) (a); }
"#;

fn parse(text: &str) -> Result<Idl, Error> {
    Idl::parse(&Sources::from_text("a.thrift", text))
}

fn read(files: &[(&str, &[u8])]) -> Result<Sources, Error> {
    let read = |path: &Path| {
        let file = files.iter().find(|(name, _)| path == Path::new(name));
        file.map(|(_, bytes)| bytes.to_vec()).ok_or_else(|| io::ErrorKind::NotFound.into())
    };
    Sources::read(Path::new(files[0].0), &[PathBuf::from("lib")], read, Path::to_owned)
}

fn fields(idl: &Idl, of: &Struct) -> Vec<String> {
    let spelled = of.fields.iter().map(|it| (it, idl.types.spell(&it.ty)));
    spelled.map(|(it, ty)| format!("{}: {:?} {ty} {}", it.id, it.requiredness, it.name)).collect()
}

#[test]
fn the_whole_language_is_resolved() {
    let idl = parse(LANGUAGE).unwrap();
    let device = idl.service(Some("Device")).unwrap();
    let methods = Vec::from_iter(device.methods().map(|it| (it.name.as_str(), it.is_oneway)));
    assert_eq!(methods, [("get", false), ("ping", true)]);
    let get = device.method("get").unwrap();
    assert_eq!(fields(&idl, &get.arguments), ["1: Default list<Choice> all"]);
    assert_eq!(
        fields(&idl, &get.result),
        ["0: Optional map<string, Later> success", "1: Optional Busy busy"]
    );

    let named = |name| match idl.types.named().find(|it| it.0 == name) {
        Some((_, Type::Struct(id))) => &idl.types[id],
        other => panic!("{other:?}"),
    };
    assert_eq!(
        fields(&idl, named("Later")),
        [
            "1: Required Mode mode",
            "-1: Default string text",
            "-2: Optional Later next",
            "-3: Default i8 service",
            "2: Default uuid id"
        ]
    );
    assert_eq!(named("Later").fields[0].default, Some(Value::Integer(17)));
    assert_eq!(named("Choice").fields[0].requiredness, Requiredness::Optional);
    assert_eq!(idl.constants[1].value, Value::List([1.0, -5.0, 7.0].map(Value::Double).into()));
    assert_eq!(
        idl.constants[2].value,
        Value::Struct(vec![(1, Value::Integer(16)), (-1, Value::Text("a\"\n".into()))])
    );
}

#[test]
fn how_a_file_was_saved_does_not_matter() {
    let saved = [b"\xef\xbb\xbf/* Andr\xe9 */", LANGUAGE.replace('\n', "\r\n").as_bytes()].concat();
    assert_eq!(Idl::parse(&read(&[("a.thrift", &saved)]).unwrap()), parse(LANGUAGE));
}

#[test]
fn an_error_has_its_place_and_cause() {
    for (text, said) in [
        ("struct A {\r\n  1: Nope a }", "2:6: there is no type `Nope`"),
        ("/* é */ struct A { 1 i32 a }", "1:22: expected `:`, found `i32`"),
        ("struct A { 1: i32 a", "1:20: expected `}`, found the end of the file"),
        ("struct A { 1: i32 a, 1: i32 b }", "1:29: the field id 1 is already used"),
        ("enum A {} struct A {}", "1:18: `A` is already defined"),
        ("struct list {}", "1:8: expected a name, found `list`"),
        ("struct a.b {}", "1:8: the name `a.b` may not have a dot"),
        ("\n/* a", "2:1: this comment has no end"),
        ("const string A = 'a\n'", "1:18: this string does not end on its line"),
        (r"const string A = 'a\q'", "1:18: a string's only escapes"),
        ("const i64 A = 9223372036854775808", "1:15: `9223372036854775808` is not a number"),
        ("const i32 A = 'a'", "1:15: this is not a value of the type i32"),
        ("enum E { A = 2147483647, B }", "1:26: the value of `B` does not fit"),
        ("union U { 1: i8 a = 1, 2: i8 b = 2 }", "1:34: only one field of a union"),
        ("service S { void f() throws (1: i32 e) }", "1:33: `e` is thrown, but"),
        ("service S { oneway void f() throws (1: E e) }", "1:25: a oneway method cannot"),
        ("service S extends S {}", "1:19: there is no earlier service `S`"),
        ("service A { void f() } service B extends A { void f() }", "1:51: `f` is already"),
        ("include 'b.thrift' typedef b.T T", "1:28: `b.T` needs b.thrift"),
        ("@", "1:1: unexpected character '@'"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.starts_with(&format!("a.thrift:{said}")), "{text}: {error}");
    }
}

#[test]
fn includes_are_found_and_travel_as_text() {
    let sources = read(&[
        ("idl/a.thrift", b"include 'b.thrift' include 'c.thrift' service A extends b.B {}"),
        ("idl/b.thrift", b"include 'c.thrift' service B { c.T f(1: c.E e = c.E.X) }"),
        ("lib/b.thrift", b"hidden by the file beside the main one"),
        ("lib/c.thrift", b"struct S {} typedef list<S> T enum E { X = 3 }"),
    ])
    .unwrap();
    assert_eq!(Vec::from_iter(sources.paths()), ["idl/a.thrift", "idl/b.thrift", "lib/c.thrift"]);
    let sent = serde_json::to_string(&sources).unwrap();
    let idl = Idl::parse(&serde_json::from_str(&sent).unwrap()).unwrap();
    let method = idl.service(None).unwrap().method("f").unwrap();
    assert_eq!(fields(&idl, &method.result), ["0: Optional list<c.S> success"]);
    assert_eq!(method.arguments.fields[0].default, Some(Value::Integer(3)));
    assert_eq!(idl.service(Some("B")).unwrap().name, "b.B");

    for damaged in [sent.replace(":2}", ":3}"), r#"{"files":[]}"#.into()] {
        let error = Idl::parse(&serde_json::from_str(&damaged).unwrap()).unwrap_err();
        assert_eq!(error.cause, Cause::IncompleteSources);
    }
    let cycle = read(&[("a.thrift", b"include 'b'"), ("b", b"\ninclude './a.thrift'")]).unwrap();
    assert_eq!(Idl::parse(&cycle).unwrap_err().to_string(), "b:2:1: ./a.thrift includes itself");
}

#[test]
fn a_service_is_chosen_only_if_one_fits() {
    let said = |text, name| parse(text).unwrap().service(name).unwrap_err().to_string();
    assert_eq!(said("", None), "the IDL defines no service");
    assert_eq!(said(LANGUAGE, None), "the IDL has several services, so name one of Base, Device");
    assert_eq!(said(LANGUAGE, Some("X")), "the IDL has no service X, only Base, Device");
}

#[test]
fn limits_stop_what_would_exhaust_the_stack_or_the_memory() {
    let chain = |first: &str, count, link: fn(usize, usize) -> String| {
        first.to_owned() + &String::from_iter((1..count).map(|it| link(it, it - 1)))
    };
    let doubled = |new, old| format!(" typedef map<T{old}, T{old}> T{new}");
    let extended = |new, old| format!(" service S{new} extends S{old} {{}}");
    let square = format!(
        "const list<i8> A = [{}] const list<list<i8>> B = [{}]",
        "1,".repeat(1100),
        "A,".repeat(1100)
    );
    for (text, cause) in [
        (format!("typedef {}", "list<".repeat(100_000)), Cause::TooDeep),
        (format!("const i8 A = {}", "[{".repeat(100_000)), Cause::TooDeep),
        (format!("struct A {}", "{ i8 a xsd_attrs ".repeat(100_000)), Cause::TooDeep),
        ("typedef A B typedef B A".into(), Cause::TooDeep),
        ("const i8 A = A".into(), Cause::TooDeep),
        (chain("service S0 {}", 100, extended), Cause::TooDeep),
        (chain("typedef i8 T0", 30, doubled), Cause::TypeTooLarge),
        (square, Cause::TooManyValues),
        (" ".repeat(MAX_BYTES + 1), Cause::TooManyBytes),
    ] {
        assert_eq!(parse(&text).unwrap_err().cause, cause, "{text:.60}");
    }
    let mut reads = 0;
    let read = |_: &Path| {
        reads += 1;
        Ok(format!("include 'a{reads}'").into())
    };
    let endless = Sources::read(Path::new("a"), &[], read, Path::to_owned);
    assert_eq!((endless.unwrap_err().cause, reads), (Cause::TooManyFiles, MAX_FILES + 1));
}

#[test]
fn a_damaged_idl_is_refused_at_a_place_or_agrees_with_itself() {
    let mut random = fastrand::Rng::with_seed(1);
    let original = parse(LANGUAGE).unwrap();
    let words = Vec::from_iter(LANGUAGE.split_inclusive([' ', '\n', '<', '(', '"']));
    let mut accepted = 0;
    for _ in 0..1000 {
        let mut changed = Vec::from_iter(words.iter().map(|it| it.as_bytes().to_vec()));
        for _ in 0..random.usize(1..4) {
            changed[random.usize(..words.len())] = match random.u8(..3) {
                0 => vec![random.u8(..)],
                1 => Vec::new(),
                _ => words[random.usize(..words.len())].into(),
            };
        }
        match read(&[("a.thrift", &changed.concat())]).and_then(|it| Idl::parse(&it)) {
            Err(error) => assert!(error.position.is_some(), "{error}"),
            Ok(idl) => {
                accepted += 1;
                idl.services.iter().for_each(|it| assert_eq!(compare(it, it), Ok(Vec::new())));
                compare_versions(&original, &idl, None).unwrap();
            }
        }
    }
    assert!(accepted > 0);
}
