//! What a client's IDL and a server's may differ in.

use thrift_cross_idl::Effect::{Breaks, BreaksIfUsed, BreaksJson, Harmless};
use thrift_cross_idl::{Effect, Idl, Service, Sources, TooComplex, compare};

fn service(text: &str) -> Service {
    Idl::parse(&Sources::from_text("a.thrift", text)).unwrap().service(None).unwrap().clone()
}

/// Each side is its types, a bar, and its methods. Each expected text is the start of a difference.
#[track_caller]
fn expect(client: &str, server: &str, expected: &[(Effect, &str)]) {
    let side = |text: &str| service(&(text.replace('|', "service S {") + "}"));
    let found = compare(&side(client), &side(server)).unwrap();
    let found = Vec::from_iter(found.iter().map(|it| (it.change.effect(), it.to_string())));
    assert_eq!(found.len(), expected.len(), "{found:?}");
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.0 == expected.0 && found.1.starts_with(expected.1), "{found:?}");
    }
}

#[test]
fn a_changed_type_is_named_by_its_path() {
    let said = "f, argument a: the client writes i32, but the server reads i64";
    expect("| void f(1: i32 a)", "| void f(1: i64 a)", &[(Breaks, said)]);
    expect("| void f(1: list<i8> a)", "| void f(1: set<i8> a)", &[(Breaks, "f, argument a:")]);
    expect("| string f()", "| binary f()", &[(BreaksJson, "f, reply success: the server writes")]);
    expect(
        "struct A { 1: list<A> more, 2: map<i8, i8> m } | list<A> f()",
        "struct B { 1: list<C> more, 2: map<i8, i8> m }
         struct C { 1: list<B> more, 2: map<i16, i8> m } | list<B> f()",
        &[(Breaks, "f, reply success[].more[].m[key]: the server writes i16")],
    );
}

#[test]
fn names_of_types_do_not_count() {
    expect("typedef i8 T struct A { 1: T a } | A f()", "struct B { 1: byte a } | B f()", &[]);
}

#[test]
fn a_required_field_breaks_in_one_direction() {
    let required = "struct A { 1: required i8 a } | A f(1: A x)";
    for lax in [required.replace("required", "optional"), required.replace("required", "")] {
        expect(&lax, required, &[(Breaks, "f, argument x.a: the server requires it")]);
        expect(required, &lax, &[(Breaks, "f, reply success.a: the client requires it")]);
    }
    expect("| void f()", "| void f(1: required i8 a)", &[(Breaks, "f, argument a:")]);
    expect("| void f(1: required i8 a)", "| void f()", &[(Harmless, "f, argument a:")]);
    expect("| void f()", "| void f(1: i8 a)", &[(Harmless, "f, argument a:")]);
}

#[test]
fn a_field_may_change_its_name_or_default_but_not_its_id() {
    expect("| void f(1: i8 a)", "| void f(1: i8 b)", &[(Harmless, "f, argument a:")]);
    expect("| void f(1: i8 a = 1)", "| void f(1: i8 a = 2)", &[(Harmless, "f, argument a:")]);
    expect("| void f(1: i8 a)", "| void f(2: i8 a)", &[(Breaks, "f, argument a:")]);
    let swapped = [(Breaks, "f, argument a:"), (Breaks, "f, argument b:")];
    expect("| void f(i8 a, i8 b)", "| void f(i8 b, i8 a)", &swapped);
}

#[test]
fn methods_and_their_results() {
    expect("| void f()", "| void g()", &[(BreaksIfUsed, "f:"), (Harmless, "g:")]);
    expect("| void f()", "| oneway void f()", &[(Breaks, "f: oneway for the server")]);
    expect("| oneway void f()", "| void f()", &[(Breaks, "f: oneway for the client")]);
    expect("| i8 f()", "| void f()", &[(Breaks, "f, reply success:")]);
    expect("| void f()", "| i8 f()", &[(Harmless, "f, reply success:")]);
    let throws = "exception E {} | void f() throws (1: E e)";
    expect("| void f()", throws, &[(Breaks, "f, reply e:")]);
    expect(throws, "| void f()", &[(Harmless, "f, reply e:")]);
}

#[test]
fn enums_and_unions() {
    let one = "enum E { A } | void f(1: E e)";
    let two = "enum E { A, B } | void f(1: E e)";
    expect(one, two, &[]);
    expect(two, one, &[(BreaksIfUsed, "f, argument e: the server does not know the value B")]);
    expect(one, "enum E { B, A } | void f(1: E e)", &[(Breaks, "f, argument e: A is 0")]);
    expect(one, "enum E { Z } | void f(1: E e)", &[(Harmless, "f, argument e:")]);
    expect(one, "| void f(1: i32 e)", &[]);
    expect("| void f(1: i32 e)", one, &[(BreaksIfUsed, "f, argument e:")]);

    let union = "union U { 1: i8 a, 2: i8 b } | void f(1: U u)";
    let record = union.replace("union", "struct");
    expect(union, &record, &[]);
    expect(&record, union, &[(Breaks, "f, argument u: the server reads a union")]);
    expect(union, &union.replace("2: i8 b", ""), &[(BreaksIfUsed, "f, argument u.b:")]);
}

#[test]
fn a_comparison_without_a_near_end_is_refused() {
    let ring = |count: usize| {
        let structs = (0..count).map(|it| format!("struct A{it} {{ 1: A{} a }}", (it + 1) % count));
        service(&(String::from_iter(structs) + "service S { A0 f() }"))
    };
    assert_eq!(compare(&ring(10), &ring(11)), Ok(Vec::new()));
    assert_eq!(compare(&ring(1000), &ring(1001)), Err(TooComplex));
}
