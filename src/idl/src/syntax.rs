//! One file as it is written, without what has no bearing on the wire, such as annotations.

use crate::error::Place;
use crate::{Requiredness, StructKind, Type};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub at: Place,
}

pub struct Include {
    pub path: String,
    pub at: Place,
}

#[derive(Default)]
pub struct File<'a> {
    pub includes: Vec<Include>,
    pub typedefs: Vec<(Name<'a>, TypeName<'a>)>,
    pub constants: Vec<Constant<'a>>,
    pub enums: Vec<Enum<'a>>,
    pub structs: Vec<Struct<'a>>,
    pub services: Vec<Service<'a>>,
}

pub struct TypeName<'a> {
    pub form: TypeForm<'a>,
    pub at: Place,
}

pub enum TypeForm<'a> {
    Base(Type),
    Named(&'a str),
    List(Box<TypeName<'a>>),
    Set(Box<TypeName<'a>>),
    Map(Box<TypeName<'a>>, Box<TypeName<'a>>),
}

pub struct Literal<'a> {
    pub form: LiteralForm<'a>,
    pub at: Place,
}

pub enum LiteralForm<'a> {
    Integer(i64),
    Double(f64),
    Text(Arc<str>),
    Named(&'a str),
    List(Vec<Literal<'a>>),
    Map(Vec<(Literal<'a>, Literal<'a>)>),
}

pub struct Constant<'a> {
    pub name: Name<'a>,
    pub ty: TypeName<'a>,
    pub value: Literal<'a>,
}

pub struct Enum<'a> {
    pub name: Name<'a>,
    pub values: Vec<(Name<'a>, i32)>,
}

pub struct Struct<'a> {
    pub name: Name<'a>,
    pub kind: StructKind,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub id: i16,
    pub name: Name<'a>,
    pub requiredness: Requiredness,
    pub ty: TypeName<'a>,
    pub default: Option<Literal<'a>>,
}

pub struct Service<'a> {
    pub name: Name<'a>,
    pub parent: Option<Name<'a>>,
    pub methods: Vec<Method<'a>>,
}

pub struct Method<'a> {
    pub name: Name<'a>,
    pub is_oneway: bool,
    pub returns: Option<TypeName<'a>>,
    pub arguments: Vec<Field<'a>>,
    pub throws: Vec<Field<'a>>,
}
