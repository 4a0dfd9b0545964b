//! `ThriftTest.thrift` as tables, in place of generated code. A test holds the two together.

use crate::{Type, Value};

pub const THRIFT_TEST: &str = "ThriftTest";
pub const SECOND_SERVICE: &str = "SecondService";

/// A type as the IDL has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Any type without parts, except binary.
    Scalar(Type),
    Binary,
    Struct(&'static [Field]),
    List(&'static Shape),
    Set(&'static Shape),
    Map(&'static Shape, &'static Shape),
}

impl Shape {
    pub fn wire_type(&self) -> Type {
        match self {
            Self::Scalar(ty) => *ty,
            Self::Binary => Type::String,
            Self::Struct(_) => Type::Struct,
            Self::List(_) => Type::List,
            Self::Set(_) => Type::Set,
            Self::Map(..) => Type::Map,
        }
    }

    /// What a language without unset values has in place of one.
    pub fn zero(&self) -> Value {
        match self {
            Self::Scalar(Type::Bool) => Value::Bool(false),
            Self::Scalar(Type::I8) => Value::I8(0),
            Self::Scalar(Type::I16) => Value::I16(0),
            Self::Scalar(Type::I32) => Value::I32(0),
            Self::Scalar(Type::I64) => Value::I64(0),
            Self::Scalar(Type::Double) => Value::double(0.0),
            Self::Scalar(Type::Uuid) => Value::Uuid(uuid::Uuid::nil()),
            Self::Scalar(_) => Value::string(""),
            Self::Binary => Value::binary([]),
            Self::Struct(_) => Value::record([]),
            Self::List(element) => Value::list(element.wire_type(), []),
            Self::Set(element) => Value::set(element.wire_type(), []),
            Self::Map(key, value) => Value::map(key.wire_type(), value.wire_type(), []),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Field {
    pub id: i16,
    pub name: &'static str,
    pub shape: Shape,
}

impl Field {
    pub(super) fn among(fields: &'static [Self], id: i16) -> Option<&'static Self> {
        fields.iter().find(|field| field.id == id)
    }
}

const fn field(id: i16, name: &'static str, shape: Shape) -> Field {
    Field { id, name, shape }
}

/// The tests behind one bit of a client's exit status.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    BaseTypes = 1,
    Structs = 2,
    Containers = 4,
    Exceptions = 8,
}

impl Group {
    pub const ALL: [Self; 4] = [Self::BaseTypes, Self::Structs, Self::Containers, Self::Exceptions];

    pub fn bit(self) -> u8 {
        self as u8
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::BaseTypes => "base-types",
            Self::Structs => "structs",
            Self::Containers => "containers",
            Self::Exceptions => "exceptions",
        }
    }
}

#[derive(Debug)]
pub struct Method {
    pub name: &'static str,
    pub service: &'static str,
    pub group: Group,
    pub is_oneway: bool,
    /// A server may answer that it does not know it.
    pub is_optional: bool,
    pub arguments: &'static [Field],
    /// The return value as field 0, if there is one, then the declared exceptions.
    pub result: &'static [Field],
}

impl Method {
    pub fn named(name: &str) -> Option<&'static Self> {
        METHODS.iter().find(|method| method.name == name)
    }

    /// Whether `names` holds this method or its group.
    pub fn is_among(&self, names: &[String]) -> bool {
        names.iter().any(|name| name == self.name || name == self.group.name())
    }

    /// The service and the method in a call's name.
    pub fn split_name(name: &str, multiplexed: bool) -> (&str, &str) {
        name.split_once(':').filter(|_| multiplexed).unwrap_or((THRIFT_TEST, name))
    }

    /// The method that a call's name means.
    pub fn called(name: &str, multiplexed: bool) -> Option<&'static Self> {
        let (service, name) = Self::split_name(name, multiplexed);
        Self::named(name).filter(|method| method.service == service)
    }
}

const BOOL: Shape = Shape::Scalar(Type::Bool);
const I8: Shape = Shape::Scalar(Type::I8);
const I16: Shape = Shape::Scalar(Type::I16);
const I32: Shape = Shape::Scalar(Type::I32);
const I64: Shape = Shape::Scalar(Type::I64);
const DOUBLE: Shape = Shape::Scalar(Type::Double);
const STRING: Shape = Shape::Scalar(Type::String);
const UUID: Shape = Shape::Scalar(Type::Uuid);
const NUMBERZ: Shape = I32;
const USER_ID: Shape = I64;
const I32_MAP: Shape = Shape::Map(&I32, &I32);

const XTRUCT: Shape = Shape::Struct(&[
    field(1, "string_thing", STRING),
    field(4, "byte_thing", I8),
    field(9, "i32_thing", I32),
    field(11, "i64_thing", I64),
]);
const XTRUCT2: Shape = Shape::Struct(&[
    field(1, "byte_thing", I8),
    field(2, "struct_thing", XTRUCT),
    field(3, "i32_thing", I32),
]);
const INSANITY: Shape = Shape::Struct(&[
    field(1, "userMap", Shape::Map(&NUMBERZ, &USER_ID)),
    field(2, "xtructs", Shape::List(&XTRUCT)),
]);
const XCEPTION: Shape = Shape::Struct(&[field(1, "errorCode", I32), field(2, "message", STRING)]);
const XCEPTION2: Shape =
    Shape::Struct(&[field(1, "errorCode", I32), field(2, "struct_thing", XTRUCT)]);
pub(super) const APPLICATION_EXCEPTION: &[Field] =
    &[field(1, "message", STRING), field(2, "type", I32)];

const fn method(
    name: &'static str,
    group: Group,
    arguments: &'static [Field],
    result: &'static [Field],
) -> Method {
    Method {
        name,
        service: THRIFT_TEST,
        group,
        is_oneway: false,
        is_optional: false,
        arguments,
        result,
    }
}

/// A method of one argument.
macro_rules! unary {
    ($name:literal, $group:ident, $shape:expr) => {
        unary!($name, $group, "thing": $shape => $shape)
    };
    ($name:literal, $group:ident, $argument:literal: $from:expr => $to:expr) => {
        method($name, Group::$group, &[field(1, $argument, $from)], &[field(0, "success", $to)])
    };
}

const fn optional(method: Method) -> Method {
    Method { is_optional: true, ..method }
}

pub static METHODS: &[Method] = &[
    method("testVoid", Group::BaseTypes, &[], &[]),
    unary!("testBool", BaseTypes, BOOL),
    unary!("testByte", BaseTypes, I8),
    unary!("testI32", BaseTypes, I32),
    unary!("testI64", BaseTypes, I64),
    unary!("testDouble", BaseTypes, DOUBLE),
    unary!("testString", BaseTypes, STRING),
    unary!("testBinary", BaseTypes, Shape::Binary),
    optional(unary!("testUuid", BaseTypes, UUID)),
    Method {
        is_oneway: true,
        ..method("testOneway", Group::BaseTypes, &[field(1, "secondsToSleep", I32)], &[])
    },
    unary!("testStruct", Structs, XTRUCT),
    unary!("testNest", Structs, XTRUCT2),
    unary!("testEnum", Structs, NUMBERZ),
    unary!("testTypedef", Structs, USER_ID),
    unary!("testInsanity", Structs,
        "argument": INSANITY => Shape::Map(&USER_ID, &Shape::Map(&NUMBERZ, &INSANITY))),
    method(
        "testMulti",
        Group::Structs,
        &[
            field(1, "arg0", I8),
            field(2, "arg1", I32),
            field(3, "arg2", I64),
            field(4, "arg3", Shape::Map(&I16, &STRING)),
            field(5, "arg4", NUMBERZ),
            field(6, "arg5", USER_ID),
        ],
        &[field(0, "success", XTRUCT)],
    ),
    unary!("testList", Containers, Shape::List(&I32)),
    unary!("testSet", Containers, Shape::Set(&I32)),
    unary!("testMap", Containers, I32_MAP),
    unary!("testStringMap", Containers, Shape::Map(&STRING, &STRING)),
    unary!("testMapMap", Containers, "hello": I32 => Shape::Map(&I32, &I32_MAP)),
    method(
        "testException",
        Group::Exceptions,
        &[field(1, "arg", STRING)],
        &[field(1, "err1", XCEPTION)],
    ),
    method(
        "testMultiException",
        Group::Exceptions,
        &[field(1, "arg0", STRING), field(2, "arg1", STRING)],
        &[field(0, "success", XTRUCT), field(1, "err1", XCEPTION), field(2, "err2", XCEPTION2)],
    ),
    optional(unary!("boolToText", BaseTypes, "thing": BOOL => STRING)),
    optional(unary!("textToBool", BaseTypes, "text": STRING => BOOL)),
    optional(unary!("boolListToText", Containers, "thing": Shape::List(&BOOL) => STRING)),
    optional(unary!("textToBoolList", Containers, "text": STRING => Shape::List(&BOOL))),
    optional(unary!("i64ToText", BaseTypes, "thing": I64 => STRING)),
    optional(unary!("textToI64", BaseTypes, "text": STRING => I64)),
    optional(unary!("doubleToText", BaseTypes, "thing": DOUBLE => STRING)),
    optional(unary!("textToDouble", BaseTypes, "text": STRING => DOUBLE)),
    optional(unary!("binaryToText", BaseTypes, "thing": Shape::Binary => STRING)),
    optional(unary!("textToBinary", BaseTypes, "text": STRING => Shape::Binary)),
    optional(unary!("uuidToText", BaseTypes, "thing": UUID => STRING)),
    optional(unary!("textToUuid", BaseTypes, "text": STRING => UUID)),
    Method { service: SECOND_SERVICE, ..unary!("secondtestString", BaseTypes, STRING) },
];
