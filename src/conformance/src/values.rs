//! The calls for each family of values.

use crate::Step;
use thrift_cross_wire::service::xtruct;
use thrift_cross_wire::{Type, Uuid, Value};

const NON_FINITE: &str = "non-finite";
const NEGATIVE_ZERO: &str = "negative-zero";
const SUBNORMAL: &str = "subnormal";
const CONTROL_CHARACTERS: &str = "control-characters";
const NON_BMP: &str = "non-bmp";
const LARGE: &str = "large";

/// The kinds of value that `--skip` can leave out.
pub const VALUE_KINDS: [&str; 6] =
    [NON_FINITE, NEGATIVE_ZERO, SUBNORMAL, CONTROL_CHARACTERS, NON_BMP, LARGE];

/// Past 16 bits, and past the usual sizes of buffers and TLS records. Base64 does not pad it.
const LARGE_BYTES: usize = 70_002;
const LARGE_ELEMENTS: i32 = 1_500;

// These are sent in the usual form, and by later checks in an unusual one.
pub(crate) const ESCAPED: &str = "plain \" \\ / \u{8} \u{c} \n \r \t";
pub(crate) const SHORT_UNICODE: &str = "plain /é€";
pub(crate) const ROUND_DOUBLES: [f64; 4] = [1.0, -250.0, 1.5e-7, 1e21];

/// No two bytes are alike, so that any change of order shows.
pub(crate) const UUID: Uuid = Uuid::from_u128(0x00112233_4455_6677_8899_aabbccddeeff);

/// What the peer's client calls when it is given no check.
pub fn usual_calls(multiplexed: bool) -> Vec<Step> {
    let all_controls = Step::string(String::from_iter(('\0'..' ').chain(['\u{7f}'])));
    [
        vec![Step::call("testVoid", [])],
        bools(),
        integers(),
        // A server that replies to the oneway call fails the next one, so no sleep is needed. Many
        // calls follow, in case some are skipped.
        vec![Step::oneway()],
        doubles(),
        negative_zero(),
        subnormal(),
        non_finite(),
        ascii(),
        unicode(),
        vec![all_controls.of_kind(CONTROL_CHARACTERS)],
        non_bmp(),
        binary(),
        padded_binary(),
        large_strings(),
        structs(),
        enums(),
        containers(),
        large_containers(),
        declared_exceptions(),
        undeclared_exception(),
        if multiplexed { second_service() } else { Vec::new() },
        // Last, since an older server may not survive the type.
        uuid(),
    ]
    .concat()
}

/// A few calls with most kinds of part in them, and no value that gives trouble by itself.
pub(crate) fn sample() -> Vec<Step> {
    let scalars = vec![
        Step::call("testVoid", []),
        Step::call("testBool", [Value::Bool(false)]),
        Step::string("sample"),
    ];
    [scalars, sample_containers(), sample_structs()].concat()
}

fn sample_containers() -> Vec<Step> {
    vec![
        Step::call("testList", [Value::list(Type::I32, [3, -1, 200].map(Value::I32))]),
        Step::call("testStringMap", [string_map(&[("a", "one"), ("b", "two")])]),
    ]
}

pub(crate) fn sample_nest() -> Step {
    Step::call("testNest", [nest(1, xtruct("inner", 2, 300, -40_000), 5)])
}

fn sample_structs() -> Vec<Step> {
    vec![
        sample_nest(),
        Step::call("testInsanity", [insanity([xtruct("a", 1, 2, 3), xtruct("b", 4, 5, 6)])]),
        multi(),
    ]
}

pub(crate) fn each<T>(
    method: &str,
    make: impl Fn(T) -> Value,
    values: impl IntoIterator<Item = T>,
) -> Vec<Step> {
    values.into_iter().map(|value| Step::call(method, [make(value)])).collect()
}

fn of_kind(kind: &'static str, steps: Vec<Step>) -> Vec<Step> {
    steps.into_iter().map(|step| step.of_kind(kind)).collect()
}

pub(crate) fn bools() -> Vec<Step> {
    each("testBool", Value::Bool, [true, false])
}

pub(crate) fn integers() -> Vec<Step> {
    // Around the limits of 32 bits, and of the integers that a double holds exactly.
    let longs = [0, -1, 1 << 31, -(1 << 32), (1 << 53) + 1, -(1 << 53) - 1, i64::MAX, i64::MIN];
    [
        each("testByte", Value::I8, [0, 1, -1, i8::MAX, i8::MIN]),
        each("testI32", Value::I32, [0, 1, 2, 3, -1, 64, -65, 0x0102_0304, i32::MAX, i32::MIN]),
        each("testI64", Value::I64, longs),
    ]
    .concat()
}

pub(crate) fn doubles() -> Vec<Step> {
    let (small, others): (Vec<f64>, Vec<f64>) =
        ROUND_DOUBLES.iter().partition(|it| (1.0..1000.0).contains(&it.abs()));
    let easy = each("testDouble", Value::double, [0.0, -1.0].into_iter().chain(small));
    // 0.1 + 0.2 needs all 17 digits.
    let hard = [0.1 + 0.2, -1e-7, f64::MAX, f64::MIN_POSITIVE];
    [easy, exact_doubles(hard.into_iter().chain(others))].concat()
}

/// Of JSON, TJSONProtocol.h says only that libraries "should strive" to lose no precision.
fn exact_doubles(doubles: impl IntoIterator<Item = f64>) -> Vec<Step> {
    each("testDouble", Value::double, doubles).into_iter().map(Step::advisory_in_json).collect()
}

pub(crate) fn negative_zero() -> Vec<Step> {
    of_kind(NEGATIVE_ZERO, exact_doubles([-0.0]))
}

pub(crate) fn subnormal() -> Vec<Step> {
    of_kind(SUBNORMAL, exact_doubles([f64::from_bits(1)]))
}

pub(crate) fn non_finite() -> Vec<Step> {
    let doubles = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    of_kind(NON_FINITE, each("testDouble", Value::double, doubles))
}

pub(crate) fn ascii() -> Vec<Step> {
    let printable = String::from_iter(' '..='~');
    ["", "sample", ESCAPED, &printable, "\"quoted\" \\u0041 \\\" ]} \u{8}\u{c}\n\r\t \\"]
        .map(Step::string)
        .into()
}

pub(crate) fn unicode() -> Vec<Step> {
    let scripts = "Grüße Ελλάδα עברית 日本語 \u{7ff}\u{800}\u{2028}\u{d7ff}\u{e000}\u{fffd}";
    [scripts, SHORT_UNICODE].map(Step::string).into()
}

pub(crate) fn non_bmp() -> Vec<Step> {
    vec![Step::string("\u{10000} \u{1d11e} \u{1f600} \u{10ffff}").of_kind(NON_BMP)]
}

pub(crate) fn control_characters() -> Vec<Step> {
    let text = String::from_iter(('\u{1}'..' ').chain(['\u{7f}']));
    vec![Step::string(text).of_kind(CONTROL_CHARACTERS)]
}

pub(crate) fn nul() -> Vec<Step> {
    vec![Step::string("a\0b\0").of_kind(CONTROL_CHARACTERS)]
}

/// Base64 pads none of these lengths, which is left to checks of its own.
pub(crate) fn binary() -> Vec<Step> {
    let all = Vec::from_iter((0..=u8::MAX).chain([0, 0]));
    each("testBinary", Value::binary, [&[][..], &[0xfb, 0xef, 0xff], &all])
}

/// Each length that base64 pads.
pub(crate) fn padded_binary() -> Vec<Step> {
    each("testBinary", Value::binary, [&[0xff, 0x00][..], &[0xfb, 0xef, 0xff, 0x01]])
}

pub(crate) fn large_strings() -> Vec<Step> {
    // Characters of one, two and three bytes, so that some straddle the end of a buffer.
    let unit = "0123456789abcdefghijklmnopqrstuvwxyzé€";
    let cycle = Vec::from_iter(0..=250);
    let bytes = &cycle.repeat(LARGE_BYTES.div_ceil(cycle.len()))[..LARGE_BYTES];
    let text = Step::string(unit.repeat(LARGE_BYTES.div_ceil(unit.len())));
    of_kind(LARGE, vec![text, Step::call("testBinary", [Value::binary(bytes)])])
}

pub(crate) fn uuid() -> Vec<Step> {
    each("testUuid", Value::Uuid, [UUID])
}

pub(crate) fn nest(byte: i8, inner: Value, int: i32) -> Value {
    Value::record([(1, Value::I8(byte)), (2, inner), (3, Value::I32(int))])
}

fn insanity(xtructs: [Value; 2]) -> Value {
    let users = [(5, 5), (8, i64::MAX)].map(|(key, user)| (Value::I32(key), Value::I64(user)));
    let users = Value::map(Type::I32, Type::I64, users);
    Value::record([(1, users), (2, Value::list(Type::Struct, xtructs))])
}

fn multi() -> Step {
    let names = [(i16::MIN, "lowest"), (i16::MAX, "highest")];
    let names = names.map(|(key, name)| (Value::I16(key), Value::string(name)));
    let names = Value::map(Type::I16, Type::String, names);
    let [byte, int, long] = [Value::I8(-74), Value::I32(0xff_00ff), Value::I64(-1 << 40)];
    Step::call("testMulti", [byte, int, long, names, Value::I32(5), Value::I64(77)])
}

pub(crate) fn structs() -> Vec<Step> {
    let ordinary = xtruct("Zero", 1, -3, -5);
    let lowest = xtruct("", i8::MIN, i32::MIN, i64::MIN);
    let highest = xtruct("größte", i8::MAX, i32::MAX, i64::MAX);
    let nests = [nest(1, ordinary.clone(), 5), nest(i8::MAX, lowest.clone(), i32::MAX)];
    let xtructs = [ordinary.clone(), xtruct("", 0, 0, 0), lowest, highest.clone()];
    let others = vec![Step::call("testInsanity", [insanity([ordinary, highest])])];
    [
        each("testStruct", |it| it, xtructs),
        each("testNest", |it| it, nests),
        others,
        sample_structs(),
    ]
    .concat()
}

pub(crate) fn enums() -> Vec<Step> {
    let typedefs = each("testTypedef", Value::I64, [309_858_235_082_523, i64::MIN]);
    [each("testEnum", Value::I32, [1, 2, 3, 5, 6, 8]), typedefs].concat()
}

/// A list, a set and a map of these numbers.
pub(crate) fn containers_of(numbers: &[i32]) -> Vec<Step> {
    let items = || numbers.iter().copied().map(Value::I32);
    let entries = numbers.iter().map(|&key| (Value::I32(key), Value::I32(!key)));
    vec![
        Step::call("testList", [Value::list(Type::I32, items())]),
        Step::call("testSet", [Value::set(Type::I32, items())]),
        Step::call("testMap", [Value::map(Type::I32, Type::I32, entries)]),
    ]
}

pub(crate) fn spread(count: i32) -> Vec<i32> {
    (0..count).map(|index| (count / 2 - index) * 1_000_003).collect()
}

fn string_map(entries: &[(&str, &str)]) -> Value {
    let entries = entries.iter().map(|(key, value)| (Value::string(key), Value::string(value)));
    Value::map(Type::String, Type::String, entries)
}

pub(crate) fn containers() -> Vec<Step> {
    // The compact protocol has a short form for up to 14 elements.
    let sizes = [vec![], vec![0, i32::MAX, -1, i32::MIN], spread(14), spread(15)];
    let mut steps: Vec<_> = sizes.iter().flat_map(|numbers| containers_of(numbers)).collect();
    steps.push(Step::call("testList", [Value::list(Type::I32, [7, 7, -7, 7].map(Value::I32))]));
    let awkward = [("", "no key"), ("no value", ""), ("12", "34"), ("\"é\":", "{日本,\\}")];
    steps.extend(each("testStringMap", string_map, [&[][..], &awkward]));
    steps.extend(sample_containers());
    steps.push(Step::call("testMapMap", [Value::I32(1)]));
    steps
}

pub(crate) fn large_containers() -> Vec<Step> {
    of_kind(LARGE, containers_of(&spread(LARGE_ELEMENTS)))
}

pub(crate) fn declared_exceptions() -> Vec<Step> {
    let multi = |text| Step::call("testMultiException", [text, "second"].map(Value::string));
    let single = each("testException", Value::string, ["Xception", "success"]);
    [single, ["Xception", "Xception2", "success"].map(multi).into()].concat()
}

pub(crate) fn undeclared_exception() -> Vec<Step> {
    each("testException", Value::string, ["TException"])
}

pub(crate) fn second_service() -> Vec<Step> {
    each("secondtestString", Value::string, ["second"])
}
