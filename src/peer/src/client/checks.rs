//! The calls that the client makes, and the reply that each must get.
//!
//! The expected replies are written out here, apart from the server's handler, so that the peer
//! checks itself as strictly as any other server.

use crate::service::{INSANITY, Method, Value, XCEPTION, XCEPTION2, XTRUCT, XTRUCT2};
use uuid::Uuid;

const NON_FINITE: &str = "non-finite";
const NEGATIVE_ZERO: &str = "negative-zero";
const SUBNORMAL: &str = "subnormal";
const CONTROL_CHARACTERS: &str = "control-characters";
const NON_BMP: &str = "non-bmp";
const LARGE: &str = "large";

/// The kinds of value that `--skip` can leave out.
pub const EDGES: [&str; 6] =
    [NON_FINITE, NEGATIVE_ZERO, SUBNORMAL, CONTROL_CHARACTERS, NON_BMP, LARGE];

/// Past 16 bits, and past the usual sizes of buffers and TLS records.
const LARGE_BYTES: usize = 70_000;
const LARGE_ELEMENTS: i32 = 1_500;

pub enum Expected {
    Result(Value),
    ApplicationException,
}

pub struct Check {
    pub method: &'static Method,
    pub arguments: Value,
    pub expected: Expected,
    edge: Option<&'static str>,
}

impl Check {
    /// A call that must return nothing.
    fn call(name: &str, arguments: impl IntoIterator<Item = Value>) -> Self {
        let method = Method::named(name).expect("checks name only methods of the service");
        let arguments = Value::record(method.arguments, arguments);
        Self { method, arguments, expected: Expected::Result(Value::Struct(vec![])), edge: None }
    }

    fn echo(name: &str, value: Value) -> Self {
        Self::call(name, [value.clone()]).returns(value)
    }

    fn returns(self, value: Value) -> Self {
        self.sets_result(0, value)
    }

    fn sets_result(self, id: i16, value: Value) -> Self {
        Self { expected: Expected::Result(self.method.result_with(id, value)), ..self }
    }

    fn edge(self, edge: &'static str) -> Self {
        Self { edge: Some(edge), ..self }
    }

    /// Whether `names` holds this check's method, group or kind of value.
    pub fn is_among(&self, names: &[String]) -> bool {
        self.method.is_among(names) || names.iter().any(|name| Some(name.as_str()) == self.edge)
    }
}

pub fn all(multiplexed: bool) -> Vec<Check> {
    let mut checks = vec![Check::call("testVoid", [])];
    checks.extend(integers());
    // A server that replies to the oneway call fails the next one, so no sleep is needed. Many
    // calls follow, in case some are skipped.
    checks.push(Check::call("testOneway", [Value::I32(0)]));
    for part in [doubles, strings, structs, containers, exceptions] {
        checks.extend(part());
    }
    if multiplexed {
        let call = Check::call("secondtestString", [Value::string("second")]);
        checks.push(call.returns(Value::string("testString(\"second\")")));
    }
    // Last, since an older server may not survive the type. No two bytes are alike, so that any
    // change of order shows.
    let uuid = Uuid::from_u128(0x00112233_4455_6677_8899_aabbccddeeff);
    checks.push(Check::echo("testUuid", Value::Uuid(uuid)));
    checks
}

fn echoes<T>(
    name: &str,
    make: impl Fn(T) -> Value,
    values: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = Check> {
    values.into_iter().map(move |value| Check::echo(name, make(value)))
}

fn integers() -> Vec<Check> {
    // Around the limits of 32 bits, and of the integers that a double holds exactly.
    let longs = [0, -1, 1 << 31, -(1 << 32), (1 << 53) + 1, -(1 << 53) - 1, i64::MAX, i64::MIN];
    echoes("testBool", Value::Bool, [true, false])
        .chain(echoes("testByte", Value::I8, [0, 1, -1, i8::MAX, i8::MIN]))
        .chain(echoes("testI32", Value::I32, [0, -1, 64, -65, 0x0102_0304, i32::MAX, i32::MIN]))
        .chain(echoes("testI64", Value::I64, longs))
        .collect()
}

fn doubles() -> Vec<Check> {
    let doubles = |values: &[f64]| -> Vec<_> {
        echoes("testDouble", Value::double, values.iter().copied()).collect()
    };
    // 0.1 + 0.2 needs all 17 digits.
    let mut checks = doubles(&[0.0, -1.0, 0.1 + 0.2, -1e-7, 1e21, f64::MAX, f64::MIN_POSITIVE]);
    for (edge, values) in [
        (NEGATIVE_ZERO, &[-0.0][..]),
        (SUBNORMAL, &[f64::from_bits(1)]),
        (NON_FINITE, &[f64::INFINITY, f64::NEG_INFINITY, f64::NAN]),
    ] {
        checks.extend(doubles(values).into_iter().map(|check| check.edge(edge)));
    }
    checks
}

fn strings() -> Vec<Check> {
    let string = |text: String| Check::echo("testString", Value::String(text));
    let binary = |bytes: Vec<u8>| Check::echo("testBinary", Value::Binary(bytes));
    // Characters of one, two and three bytes, so that some straddle the end of a buffer.
    let unit = "0123456789abcdefghijklmnopqrstuvwxyzé€";
    vec![
        string(String::new()),
        string((' '..='~').collect()),
        string("\"quoted\" \\u0041 \\\" ]} \u{8}\u{c}\n\r\t \\".into()),
        string("Grüße Ελλάδα עברית 日本語 \u{7ff}\u{800}\u{2028}\u{fffd}".into()),
        string(('\0'..' ').chain(['\u{7f}']).collect()).edge(CONTROL_CHARACTERS),
        string("\u{10000} \u{1d11e} \u{1f600} \u{10ffff}".into()).edge(NON_BMP),
        string(unit.repeat(LARGE_BYTES.div_ceil(unit.len()))).edge(LARGE),
        // Each length that base64 pads differently.
        binary(vec![]),
        binary(vec![0xff, 0x00]),
        binary(vec![0xfb, 0xef, 0xff]),
        binary((0..=u8::MAX).collect()),
        binary((0..=250).cycle().take(LARGE_BYTES).collect()).edge(LARGE),
    ]
}

fn structs() -> Vec<Check> {
    let ordinary = Value::xtruct("Zero", 1, -3, -5);
    let lowest = Value::xtruct("", i8::MIN, i32::MIN, i64::MIN);
    let highest = Value::xtruct("größte", i8::MAX, i32::MAX, i64::MAX);
    let nest =
        |(byte, inner, int)| Value::record(XTRUCT2, [Value::I8(byte), inner, Value::I32(int)]);
    let nests = [(1, ordinary.clone(), 5), (i8::MAX, lowest.clone(), i32::MAX)];
    let xtructs = [ordinary.clone(), Value::xtruct("", 0, 0, 0), lowest, highest.clone()];
    let mut checks: Vec<_> = echoes("testStruct", |xtruct| xtruct, xtructs)
        .chain(echoes("testNest", nest, nests))
        .chain(echoes("testEnum", Value::I32, [1, 2, 3, 5, 6, 8]))
        .chain(echoes("testTypedef", Value::I64, [309_858_235_082_523, i64::MIN]))
        .collect();

    let users = [(5, 5), (8, i64::MAX)].map(|(key, user)| (Value::I32(key), Value::I64(user)));
    let argument =
        Value::record(INSANITY, [Value::Map(users.into()), Value::List(vec![ordinary, highest])]);
    let inner = |entries: &[(i32, &Value)]| {
        Value::Map(entries.iter().map(|&(key, value)| (Value::I32(key), value.clone())).collect())
    };
    let insanity = Value::Map(vec![
        (Value::I64(1), inner(&[(2, &argument), (3, &argument)])),
        (Value::I64(2), inner(&[(6, &Value::record(INSANITY, []))])),
    ]);
    checks.push(Check::call("testInsanity", [argument]).returns(insanity));

    let names = [(i16::MIN, "lowest"), (i16::MAX, "highest")];
    let names = Value::Map(names.map(|(key, name)| (Value::I16(key), Value::string(name))).into());
    let [byte, int, long] = [Value::I8(-74), Value::I32(0xff_00ff), Value::I64(-1 << 40)];
    let multi = Check::call("testMulti", [byte, int, long, names, Value::I32(5), Value::I64(77)]);
    checks.push(multi.returns(Value::xtruct("Hello2", -74, 0xff_00ff, -1 << 40)));
    checks
}

fn containers() -> Vec<Check> {
    let map = |entries: &mut dyn Iterator<Item = (i32, i32)>| {
        Value::Map(entries.map(|(key, value)| (Value::I32(key), Value::I32(value))).collect())
    };
    let each_kind = |numbers: Vec<i32>| {
        let items = || numbers.iter().copied().map(Value::I32).collect();
        [
            Check::echo("testList", Value::List(items())),
            Check::echo("testSet", Value::Set(items())),
            Check::echo("testMap", map(&mut numbers.iter().map(|&key| (key, !key)))),
        ]
    };
    let spread = |count: i32| (0..count).map(|index| (count / 2 - index) * 1_000_003).collect();
    // The compact protocol has a short form for up to 14 elements.
    let small = [vec![], vec![0, i32::MAX, -1, i32::MIN], spread(14), spread(15)];
    let mut checks: Vec<_> = small.into_iter().flat_map(each_kind).collect();
    checks.extend(each_kind(spread(LARGE_ELEMENTS)).map(|check| check.edge(LARGE)));
    checks.push(Check::echo("testList", Value::List([7, 7, -7, 7].map(Value::I32).into())));

    let string_map = |entries: &[(&str, &str)]| {
        Value::Map(entries.iter().map(|&(a, b)| (Value::string(a), Value::string(b))).collect())
    };
    let awkward = [("", "no key"), ("no value", ""), ("12", "34"), ("\"é\":", "{日本,\\}")];
    checks.extend(echoes("testStringMap", string_map, [&[][..], &awkward]));

    let map_map = Value::Map(vec![
        (Value::I32(4), map(&mut (1..=4).zip(1..=4))),
        (Value::I32(-4), map(&mut (-4..=-1).zip(-4..=-1))),
    ]);
    checks.push(Check::call("testMapMap", [Value::I32(1)]).returns(map_map));
    checks
}

fn exceptions() -> Vec<Check> {
    let single = |text| Check::call("testException", [Value::string(text)]);
    let multi = |text| Check::call("testMultiException", [text, "second"].map(Value::string));
    let xception = |message| Value::record(XCEPTION, [Value::I32(1001), Value::string(message)]);
    let xtruct = |text| Value::record(XTRUCT, [Value::string(text)]);
    let xception2 = Value::record(XCEPTION2, [Value::I32(2002), xtruct("This is an Xception2")]);
    vec![
        single("Xception").sets_result(1, xception("Xception")),
        Check { expected: Expected::ApplicationException, ..single("TException") },
        single("success"),
        multi("Xception").sets_result(1, xception("This is an Xception")),
        multi("Xception2").sets_result(2, xception2),
        multi("success").returns(xtruct("second")),
    ]
}
