//! The services of `ThriftTest.thrift`, as data. One reader and one writer walk these tables, in
//! place of thousands of lines of generated code.

mod compare;
mod serialize;
mod value;

pub use compare::difference;
pub use serialize::{read_struct, write_struct};
pub use value::Value;

pub const THRIFT_TEST: &str = "ThriftTest";
pub const SECOND_SERVICE: &str = "SecondService";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Bool,
    I8,
    I16,
    I32,
    I64,
    Double,
    String,
    Binary,
    Uuid,
    Struct(&'static [Field]),
    List(&'static Type),
    Set(&'static Type),
    Map(&'static Type, &'static Type),
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub id: i16,
    pub name: &'static str,
    pub ty: Type,
}

const fn field(id: i16, name: &'static str, ty: Type) -> Field {
    Field { id, name, ty }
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
    pub group: Group,
    pub arguments: &'static [Field],
    /// The return value as field 0, if there is one, then the declared exceptions.
    pub result: &'static [Field],
}

impl Method {
    pub fn named(name: &str) -> Option<&'static Self> {
        METHODS.iter().find(|method| method.name == name)
    }

    pub fn service(&self) -> &'static str {
        if self.name == "secondtestString" { SECOND_SERVICE } else { THRIFT_TEST }
    }

    pub fn is_oneway(&self) -> bool {
        self.name == "testOneway"
    }

    /// Whether `names` holds this method or its group.
    pub fn is_among(&self, names: &[String]) -> bool {
        names.iter().any(|name| name == self.name || name == self.group.name())
    }

    /// The result in which field `id` is set, and no other.
    pub fn result_with(&self, id: i16, value: Value) -> Value {
        let field = self.result.iter().find(|field| field.id == id);
        Value::Struct(field.map(|field| (field, value)).into_iter().collect())
    }
}

const NUMBERZ: Type = Type::I32;
const USER_ID: Type = Type::I64;
const I32_MAP: Type = Type::Map(&Type::I32, &Type::I32);

pub const XTRUCT: &[Field] = &[
    field(1, "string_thing", Type::String),
    field(4, "byte_thing", Type::I8),
    field(9, "i32_thing", Type::I32),
    field(11, "i64_thing", Type::I64),
];
pub const XTRUCT2: &[Field] = &[
    field(1, "byte_thing", Type::I8),
    field(2, "struct_thing", Type::Struct(XTRUCT)),
    field(3, "i32_thing", Type::I32),
];
pub const INSANITY: &[Field] = &[
    field(1, "userMap", Type::Map(&NUMBERZ, &USER_ID)),
    field(2, "xtructs", Type::List(&Type::Struct(XTRUCT))),
];
pub const XCEPTION: &[Field] =
    &[field(1, "errorCode", Type::I32), field(2, "message", Type::String)];
pub const XCEPTION2: &[Field] =
    &[field(1, "errorCode", Type::I32), field(2, "struct_thing", Type::Struct(XTRUCT))];

/// A method that takes and returns one value of the same type.
macro_rules! unary {
    ($name:literal, $group:ident, $ty:expr) => {
        Method {
            name: $name,
            group: Group::$group,
            arguments: &[field(1, "thing", $ty)],
            result: &[field(0, "success", $ty)],
        }
    };
}

pub static METHODS: &[Method] = &[
    Method { name: "testVoid", group: Group::BaseTypes, arguments: &[], result: &[] },
    unary!("testString", BaseTypes, Type::String),
    unary!("testBool", BaseTypes, Type::Bool),
    unary!("testByte", BaseTypes, Type::I8),
    unary!("testI32", BaseTypes, Type::I32),
    unary!("testI64", BaseTypes, Type::I64),
    unary!("testDouble", BaseTypes, Type::Double),
    unary!("testBinary", BaseTypes, Type::Binary),
    unary!("testUuid", BaseTypes, Type::Uuid),
    unary!("testStruct", Structs, Type::Struct(XTRUCT)),
    unary!("testNest", Structs, Type::Struct(XTRUCT2)),
    unary!("testMap", Containers, I32_MAP),
    unary!("testStringMap", Containers, Type::Map(&Type::String, &Type::String)),
    unary!("testSet", Containers, Type::Set(&Type::I32)),
    unary!("testList", Containers, Type::List(&Type::I32)),
    unary!("testEnum", Structs, NUMBERZ),
    unary!("testTypedef", Structs, USER_ID),
    Method {
        name: "testMapMap",
        group: Group::Containers,
        arguments: &[field(1, "hello", Type::I32)],
        result: &[field(0, "success", Type::Map(&Type::I32, &I32_MAP))],
    },
    Method {
        name: "testInsanity",
        group: Group::Structs,
        arguments: &[field(1, "argument", Type::Struct(INSANITY))],
        result: &[field(
            0,
            "success",
            Type::Map(&USER_ID, &Type::Map(&NUMBERZ, &Type::Struct(INSANITY))),
        )],
    },
    Method {
        name: "testMulti",
        group: Group::Structs,
        arguments: &[
            field(1, "arg0", Type::I8),
            field(2, "arg1", Type::I32),
            field(3, "arg2", Type::I64),
            field(4, "arg3", Type::Map(&Type::I16, &Type::String)),
            field(5, "arg4", NUMBERZ),
            field(6, "arg5", USER_ID),
        ],
        result: &[field(0, "success", Type::Struct(XTRUCT))],
    },
    Method {
        name: "testException",
        group: Group::Exceptions,
        arguments: &[field(1, "arg", Type::String)],
        result: &[field(1, "Xception", Type::Struct(XCEPTION))],
    },
    Method {
        name: "testMultiException",
        group: Group::Exceptions,
        arguments: &[field(1, "arg0", Type::String), field(2, "arg1", Type::String)],
        result: &[
            field(0, "success", Type::Struct(XTRUCT)),
            field(1, "Xception", Type::Struct(XCEPTION)),
            field(2, "Xception2", Type::Struct(XCEPTION2)),
        ],
    },
    Method {
        name: "testOneway",
        group: Group::BaseTypes,
        arguments: &[field(1, "secondsToSleep", Type::I32)],
        result: &[],
    },
    unary!("secondtestString", BaseTypes, Type::String),
];
