//! ThriftTest's methods, read from its IDL, and what a test client makes of each.

use std::sync::LazyLock;
use thrift_cross_idl::{self as idl, Idl, Service, Sources, Struct, Types};
use thrift_cross_vocabulary::THRIFT_TEST;

pub const SECOND_SERVICE: &str = "SecondService";

/// The IDL of both services.
pub const IDL: &str = include_str!("../../ThriftTest.thrift");

static PARSED: LazyLock<Idl> = LazyLock::new(|| {
    Idl::parse(&Sources::from_text("ThriftTest.thrift", IDL)).expect("the built-in IDL is valid")
});

/// The methods of both services, in the order of the IDL.
pub static METHODS: LazyLock<Vec<Method>> = LazyLock::new(|| {
    let methods_of =
        |service: &'static Service| service.methods().map(move |it| Method::new(service, it));
    PARSED.services.iter().flat_map(methods_of).collect()
});

pub fn thrift_test() -> &'static Service {
    &PARSED.services[0]
}

pub(super) fn types() -> &'static Types {
    &PARSED.types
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

    fn of(method: &str) -> Self {
        match method {
            "testStruct" | "testNest" | "testEnum" | "testTypedef" | "testInsanity"
            | "testMulti" => Self::Structs,
            "testList" | "testSet" | "testMap" | "testStringMap" | "testMapMap"
            | "boolListToText" | "textToBoolList" => Self::Containers,
            "testException" | "testMultiException" => Self::Exceptions,
            _ => Self::BaseTypes,
        }
    }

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
    pub arguments: &'static Struct,
    /// The return value as field 0, if there is one, then the declared exceptions.
    pub result: &'static Struct,
}

impl Method {
    fn new(service: &'static Service, declared: &'static idl::Method) -> Self {
        let name = declared.name.as_str();
        Self {
            name,
            service: &service.name,
            group: Group::of(name),
            is_oneway: declared.is_oneway,
            is_optional: name == "testUuid"
                || name.ends_with("ToText")
                || name.starts_with("textTo"),
            arguments: &declared.arguments,
            result: &declared.result,
        }
    }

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
