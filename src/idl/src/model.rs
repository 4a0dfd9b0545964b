//! What an IDL means, with every name and typedef resolved.
//!
//! A definition in an included file has that file's prefix in its name, as in `shared.Status`.

use crate::Service;
use std::ops::Index;
use std::sync::Arc;
use uuid::Uuid;

#[derive(Clone, Debug, PartialEq)]
pub struct Idl {
    pub types: Arc<Types>,
    /// Those of the main file, as are the typedefs and constants.
    pub services: Vec<Service>,
    pub included_services: Vec<Service>,
    pub typedefs: Vec<(String, Type)>,
    pub constants: Vec<Constant>,
}

/// The structs and enums of all files. Index it with a [`StructId`] or an [`EnumId`].
#[derive(Debug, Default, PartialEq)]
pub struct Types {
    pub(crate) structs: Vec<Struct>,
    pub(crate) enums: Vec<Enum>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StructId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EnumId(pub(crate) usize);

impl Index<StructId> for Types {
    type Output = Struct;

    fn index(&self, id: StructId) -> &Struct {
        &self.structs[id.0]
    }
}

impl Index<EnumId> for Types {
    type Output = Enum;

    fn index(&self, id: EnumId) -> &Enum {
        &self.enums[id.0]
    }
}

impl Types {
    /// Every struct and enum, with its name.
    pub fn named(&self) -> impl Iterator<Item = (&str, Type)> {
        let structs = self.structs.iter().enumerate();
        let enums = self.enums.iter().enumerate();
        structs
            .map(|(index, it)| (it.name.as_str(), Type::Struct(StructId(index))))
            .chain(enums.map(|(index, it)| (it.name.as_str(), Type::Enum(EnumId(index)))))
    }

    /// A type as an IDL would spell it, such as `list<Status>`.
    pub fn spell(&self, ty: &Type) -> String {
        match ty {
            Type::Bool => "bool".into(),
            Type::I8 => "i8".into(),
            Type::I16 => "i16".into(),
            Type::I32 => "i32".into(),
            Type::I64 => "i64".into(),
            Type::Double => "double".into(),
            Type::String => "string".into(),
            Type::Binary => "binary".into(),
            Type::Uuid => "uuid".into(),
            Type::Enum(id) => self[*id].name.clone(),
            Type::Struct(id) => self[*id].name.clone(),
            Type::List(element) => format!("list<{}>", self.spell(element)),
            Type::Set(element) => format!("set<{}>", self.spell(element)),
            Type::Map(key, value) => format!("map<{}, {}>", self.spell(key), self.spell(value)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
    Enum(EnumId),
    /// A struct, a union or an exception.
    Struct(StructId),
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Struct {
    pub name: String,
    pub kind: StructKind,
    /// In the order of the IDL.
    pub fields: Vec<Field>,
}

impl Struct {
    pub fn field(&self, id: i16) -> Option<&Field> {
        self.fields.iter().find(|field| field.id == id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructKind {
    Struct,
    Union,
    Exception,
    Arguments,
    Result,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub id: i16,
    pub name: String,
    pub requiredness: Requiredness,
    pub ty: Type,
    pub default: Option<Value>,
}

/// What holds in generated code: the fields of a union or a result are optional whatever the IDL
/// says, and an argument never is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requiredness {
    Required,
    Optional,
    /// A reader does not insist on the field, and most writers leave it out if it is not set.
    Default,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Enum {
    pub name: String,
    pub values: Vec<(String, i32)>,
}

impl Enum {
    pub fn name_of(&self, value: i32) -> Option<&str> {
        self.values.iter().find(|(_, it)| *it == value).map(|(name, _)| name.as_str())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    pub name: String,
    pub ty: Type,
    pub value: Value,
}

/// The value of a constant or a default.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    /// An integer of any width, or an enum's value.
    Integer(i64),
    Double(f64),
    /// A string or a binary.
    Text(Arc<str>),
    Uuid(Uuid),
    /// A list or a set.
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
    /// The fields that are given, by id.
    Struct(Vec<(i16, Value)>),
}
