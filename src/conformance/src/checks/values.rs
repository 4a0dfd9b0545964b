//! Each family of values on its own.

use crate::values::{self, UUID, each};
use crate::variations::bool_list;
use crate::{Check, Expect, OfClient, Step};
use thrift_cross_wire::service::Method;
use thrift_cross_wire::{Received, Value, Violation};

const INTEGERS: &str = "thrift-binary-protocol.md and thrift-compact-protocol.md, Integer encoding";
const DOUBLES: &str = "thrift-binary-protocol.md and thrift-compact-protocol.md, Double encoding; TJSONProtocol.h, on doubles";
const STRINGS: &str = "thrift-binary-protocol.md and thrift-compact-protocol.md, String encoding";
const CONTAINERS: &str =
    "thrift-binary-protocol.md and thrift-compact-protocol.md, List and Set, Map";
const UUIDS: &str = "thrift-binary-protocol.md and thrift-compact-protocol.md, Universal unique identifier encoding";

pub(super) const CHECKS: &[Check] = &[
    // Zero is the value that a fault of integers is least likely to change.
    Check::must(
        "one-field",
        "A call with one argument gets a reply with one result.",
        "thrift-rpc.md, Request struct and Response struct",
    )
    .also_multiplexed()
    .server(|| vec![Step::plain(0)]),
    Check::must(
        "bools",
        "True and false come back as they were sent, in the protocol's two codes.",
        "thrift-binary-protocol.md and thrift-compact-protocol.md, Boolean encoding",
    )
    .also_multiplexed()
    .needs(&["one-field"])
    .server(values::bools),
    Check::must(
        "integers",
        "Integers keep their value up to the limits of their type.",
        INTEGERS,
    )
    .also_multiplexed()
    .needs(&["one-field"])
    .server(values::integers),
    Check::must(
        "doubles",
        "Finite doubles keep all their digits, which in JSON is a should.",
        DOUBLES,
    )
    .also_multiplexed()
    .needs(&["one-field"])
    .server(values::doubles),
    Check::must(
        "negative-zero",
        "The double -0 keeps its sign, which in JSON is a should.",
        DOUBLES,
    )
    .needs(&["doubles"])
    .server(values::negative_zero),
    Check::must(
        "subnormal",
        "The smallest double stays above zero, which in JSON is a should.",
        DOUBLES,
    )
    .needs(&["doubles"])
    .server(values::subnormal),
    Check::must(
        "non-finite",
        "Infinities and NaN come back, in JSON as \"Infinity\", \"-Infinity\" and \"NaN\".",
        "thrift-binary-protocol.md, Double encoding; TJSONProtocol.h, item 2",
    )
    .needs(&["doubles"])
    .server(values::non_finite),
    Check::must("ascii", "Empty strings, quotes and backslashes come back unchanged.", STRINGS)
        .also_multiplexed()
        .needs(&["one-field"])
        .server(values::ascii),
    Check::must(
        "unicode",
        "Strings are UTF-8, their lengths count bytes, and a U+FEFF at the start should stay.",
        "thrift-binary-protocol.md and thrift-compact-protocol.md, String encoding; RFC 3629, section 6",
    )
        .needs(&["ascii"])
        .also_multiplexed()
        .server(|| [values::unicode(), vec![Step::string("\u{feff}first").advisory()]].concat()),
    Check::must("non-bmp", "Characters beyond U+FFFF come back unchanged.", STRINGS)
        .needs(&["unicode"])
        .server(values::non_bmp),
    Check::must(
        "control-characters",
        "Control characters come back, in JSON escaped.",
        "thrift-binary-protocol.md, String encoding; RFC 8259, section 7",
    )
    .needs(&["ascii"])
    .server(values::control_characters),
    Check::must("nul", "U+0000 is a character like any other, and ends no string.", STRINGS)
        .needs(&["control-characters"])
        .server(values::nul),
    Check::must(
        "binary",
        "Binary values keep every byte, and need not be UTF-8.",
        "thrift-binary-protocol.md and thrift-compact-protocol.md, Binary encoding",
    )
    .needs(&["ascii"])
    .also_multiplexed()
    .server(values::binary),
    Check::must("large-strings", "Strings and binary values of 70 kB come back whole.", STRINGS)
        .needs(&["unicode", "binary"])
        .also_multiplexed()
        .server(values::large_strings),
    Check::must("uuid", "A uuid is 16 bytes with no length before them.", UUIDS)
        .needs(&["one-field"])
        .server(values::uuid),
    Check::must(
        "containers",
        "Lists, sets and maps of 0 to 15 elements come back with their element types.",
        CONTAINERS,
    )
    .needs(&["integers", "unicode"])
    .also_multiplexed()
    .server(values::containers),
    Check::must("large-containers", "Containers of 1,500 elements come back whole.", CONTAINERS)
        .needs(&["containers"])
        .server(values::large_containers),
    Check::must(
        "structs",
        "Structs come back with each field under its id, also when nested.",
        "thrift-binary-protocol.md and thrift-compact-protocol.md, Struct",
    )
    .needs(&["containers"])
    .also_multiplexed()
    .server(values::structs),
    Check::must(
        "enums",
        "An enum is its number as an i32, and a typedef is its type.",
        "thrift-binary-protocol.md and thrift-compact-protocol.md, Enum encoding",
    )
    .needs(&["integers"])
    .server(values::enums),
    Check::should(
        "unknown-enum-value",
        "A number that the enum lacks, as a newer client may send, is no error.",
        "thrift.tex, Versioning",
    )
    .needs(&["enums"])
    .server(|| vec![Step::call("testEnum", [Value::I32(4)]).expecting(Expect::AnyResult)]),
    Check::must(
        "bool-text",
        "What is sent as true is true to the program, and the other way round.",
        "thrift-compact-protocol.md, Struct encoding; THRIFT-3880",
    )
    .needs(&["bools", "ascii"])
    .server(|| {
        both_ways("bool", "Bool", [(Value::Bool(true), "true"), (Value::Bool(false), "false")])
    })
    .client(OfClient::Sends(|call| converts(call, "Bool"))),
    Check::must(
        "bool-list-text",
        "A bool in a container means to the program what it does on the wire.",
        "thrift-compact-protocol.md, Boolean encoding; THRIFT-3880",
    )
    .needs(&["bool-text", "containers"])
    .server(|| {
        both_ways("boolList", "BoolList", [(bool_list(&[true, false, false]), "true,false,false")])
    })
    .client(OfClient::Sends(|call| converts(call, "BoolList"))),
    // No other method returns an i16. The only other that takes one is among `structs`.
    Check::must("i16-text", "An i16 means to the program what it does on the wire, with its sign.", INTEGERS)
        .needs(&["structs", "ascii"])
        .server(|| {
            let pairs = [(258, "258"), (-2, "-2"), (i16::MAX, "32767"), (i16::MIN, "-32768")];
            both_ways("i16", "I16", pairs.map(|(number, text)| (Value::I16(number), text)))
        })
        .client(OfClient::Sends(|call| converts(call, "I16"))),
    Check::must(
        "i64-text",
        "An integer means to the program what it does on the wire.",
        INTEGERS,
    )
    .needs(&["integers", "ascii"])
    .server(|| {
        both_ways(
            "i64",
            "I64",
            [(Value::I64(-2), "-2"), (Value::I64(0x01_0203_0405), "4328719365")],
        )
    })
    .client(OfClient::Sends(|call| converts(call, "I64"))),
    Check::must(
        "double-text",
        "A double is big-endian in the binary protocol, and little-endian in the compact one.",
        "thrift-compact-protocol.md, Double encoding; THRIFT-1639",
    )
    .needs(&["doubles", "ascii"])
    .server(|| {
        both_ways(
            "double",
            "Double",
            [(Value::double(-1.5), "-1.5"), (Value::double(1024.25), "1024.25")],
        )
    })
    .client(OfClient::Sends(|call| converts(call, "Double"))),
    Check::must(
        "binary-text",
        "The program gets the bytes of a binary value, in JSON decoded from base64.",
        "thrift-binary-protocol.md, Binary encoding; TJSONProtocol.h, item 4",
    )
    .needs(&["binary"])
    .server(|| {
        both_ways(
            "binary",
            "Binary",
            [(Value::binary([0, 0xfb, 0xef, 0xff, 1, 2]), "00fbefff0102")],
        )
    })
    .client(OfClient::Sends(|call| converts(call, "Binary"))),
    Check::must(
        "uuid-text",
        "A uuid's bytes are in the order of its text.",
        "thrift-binary-protocol.md, Universal unique identifier encoding; THRIFT-5925",
    )
    .needs(&["uuid", "ascii"])
    .server(|| both_ways("uuid", "Uuid", [(Value::Uuid(UUID), &*UUID.to_string())]))
    .client(OfClient::Sends(|call| converts(call, "Uuid"))),
];

/// Calls of `lowerToText` and `textToUpper`.
fn both_ways<const N: usize>(lower: &str, upper: &str, pairs: [(Value, &str); N]) -> Vec<Step> {
    let to_text = each(&format!("{lower}ToText"), |(value, _)| value, pairs.clone());
    [to_text, each(&format!("textTo{upper}"), |(_, text)| Value::string(text), pairs)].concat()
}

/// Only the client knows what value it meant, so it has to compare the answer itself.
fn converts(call: &Received, what: &str) -> Option<Result<(), Violation>> {
    let name = Method::split_name(&call.message.head.name, true).1;
    let converted = name.strip_prefix("textTo").or_else(|| name.strip_suffix("ToText"))?;
    converted.eq_ignore_ascii_case(what).then_some(Ok(()))
}
