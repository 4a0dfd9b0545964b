//! The grammar of Apache's `thrifty.yy`, one function to a rule. One token decides each choice.

use crate::error::{Cause, Located};
use crate::limits::MAX_DEPTH;
use crate::syntax::{
    Constant, Enum, Field, File, Include, Literal, LiteralForm, Method, Name, Service, Struct,
    TypeForm, TypeName,
};
use crate::tokens::{self, Kind, Token};
use crate::{Requiredness, StructKind, Type};
use std::collections::BTreeSet;
use std::mem;

type Parsed<T> = Result<T, Located>;

/// Reads no further than the headers.
pub fn includes(text: &str) -> Parsed<Vec<Include>> {
    Parser::new(text)?.headers()
}

pub fn file(text: &str) -> Parsed<File<'_>> {
    let mut parser = Parser::new(text)?;
    let mut file = File { includes: parser.headers()?, ..File::default() };
    while parser.token.kind != Kind::End {
        parser.definition(&mut file)?;
    }
    Ok(file)
}

fn base_type(word: &str) -> Option<Type> {
    Some(match word {
        "bool" => Type::Bool,
        "byte" | "i8" => Type::I8,
        "i16" => Type::I16,
        "i32" => Type::I32,
        "i64" => Type::I64,
        "double" => Type::Double,
        "string" => Type::String,
        "binary" => Type::Binary,
        "uuid" => Type::Uuid,
        _ => return None,
    })
}

/// Only a field may have a keyword as its name.
fn is_keyword(word: &str) -> bool {
    base_type(word).is_some()
        || matches!(word, "namespace" | "include" | "cpp_include" | "cpp_type")
        || matches!(word, "xsd_all" | "xsd_optional" | "xsd_nillable" | "xsd_attrs")
        || matches!(word, "void" | "map" | "list" | "set" | "required" | "optional")
        || matches!(word, "typedef" | "struct" | "union" | "exception" | "enum" | "const")
        || matches!(word, "service" | "extends" | "throws" | "oneway" | "async")
}

struct Parser<'a> {
    token: Token<'a>,
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn new(mut text: &'a str) -> Parsed<Self> {
        Ok(Self { token: tokens::next(&mut text)?, rest: text, depth: 0 })
    }

    fn advance(&mut self) -> Parsed<Token<'a>> {
        Ok(mem::replace(&mut self.token, tokens::next(&mut self.rest)?))
    }

    /// Takes this keyword or symbol if it is next.
    fn take(&mut self, spelling: &str) -> Parsed<bool> {
        let is_next = self.token.spelling == spelling;
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    fn expected<T>(&self, expected: &str) -> Parsed<T> {
        let found = match self.token.kind {
            Kind::End => "the end of the file".into(),
            Kind::Text(_) => "a string".into(),
            _ => format!("`{}`", self.token.spelling),
        };
        Err(self.token.at.error(Cause::Expected { expected: expected.into(), found }))
    }

    fn require(&mut self, spelling: &str) -> Parsed<()> {
        if self.take(spelling)? { Ok(()) } else { self.expected(&format!("`{spelling}`")) }
    }

    /// The items between two brackets, each with an optional separator after it.
    fn between<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.require(open)?;
        let mut items = Vec::new();
        while !self.take(close)? {
            if self.token.kind == Kind::End {
                return self.expected(&format!("`{close}`"));
            }
            items.push(self.nested(&mut item)?);
            self.separator()?;
        }
        Ok(items)
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.token.at.error(Cause::TooDeep));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn separator(&mut self) -> Parsed<bool> {
        Ok(self.take(",")? || self.take(";")?)
    }

    fn word(&mut self, what: &str) -> Parsed<Name<'a>> {
        if self.token.kind != Kind::Word {
            return self.expected(what);
        }
        self.advance().map(|token| Name { text: token.spelling, at: token.at })
    }

    fn identifier(&mut self, what: &str) -> Parsed<Name<'a>> {
        if is_keyword(self.token.spelling) { self.expected(what) } else { self.word(what) }
    }

    /// The name that a definition gives.
    fn name(&mut self) -> Parsed<Name<'a>> {
        self.identifier("a name").and_then(without_dot)
    }

    fn text(&mut self) -> Parsed<String> {
        let Kind::Text(text) = &mut self.token.kind else { return self.expected("a string") };
        let text = mem::take(text);
        self.advance().map(|_| text)
    }

    fn integer(&mut self) -> Parsed<i64> {
        let Kind::Integer(value) = self.token.kind else { return self.expected("an integer") };
        self.advance().map(|_| value)
    }

    fn headers(&mut self) -> Parsed<Vec<Include>> {
        let mut includes = Vec::new();
        loop {
            let at = self.token.at;
            if self.take("include")? {
                includes.push(Include { path: self.text()?, at });
            } else if self.take("cpp_include")? {
                self.text()?;
            } else if self.take("namespace")? {
                if !self.take("*")? {
                    self.identifier("a language")?;
                }
                self.identifier("a namespace")?;
                self.annotations()?;
            } else {
                return Ok(includes);
            }
        }
    }

    fn definition(&mut self, file: &mut File<'a>) -> Parsed<()> {
        if self.take("const")? {
            let ty = self.type_name()?;
            let name = self.name()?;
            self.require("=")?;
            file.constants.push(Constant { name, ty, value: self.literal()? });
            return self.separator().map(drop);
        }
        if self.take("typedef")? {
            let ty = self.type_name()?;
            file.typedefs.push((self.name()?, ty));
            self.annotations()?;
            return self.separator().map(drop);
        }
        if self.take("enum")? {
            file.enums.push(self.enumeration()?);
        } else if self.take("struct")? {
            file.structs.push(self.structure(StructKind::Struct)?);
        } else if self.take("union")? {
            file.structs.push(self.structure(StructKind::Union)?);
        } else if self.take("exception")? {
            file.structs.push(self.structure(StructKind::Exception)?);
        } else if self.take("service")? {
            file.services.push(self.service()?);
        } else {
            return self.expected("const, typedef, enum, struct, union, exception or service");
        }
        self.annotations()
    }

    fn annotations(&mut self) -> Parsed<()> {
        if self.token.spelling == "(" {
            self.between("(", ")", |parser| {
                parser.identifier("an annotation")?;
                if parser.take("=")? {
                    parser.text()?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn enumeration(&mut self) -> Parsed<Enum<'a>> {
        let name = self.name()?;
        let mut next = 0;
        let values = self.between("{", "}", |parser| {
            let name = parser.identifier("a name")?;
            let value = if parser.take("=")? { parser.integer()? } else { next };
            let value = i32::try_from(value)
                .map_err(|_| name.at.error(Cause::EnumRange(name.text.into())))?;
            next = i64::from(value) + 1;
            parser.annotations()?;
            Ok((name, value))
        })?;
        Ok(Enum { name, values })
    }

    fn structure(&mut self, kind: StructKind) -> Parsed<Struct<'a>> {
        let name = self.name()?;
        self.take("xsd_all")?;
        Ok(Struct { name, kind, fields: self.fields("{", "}")? })
    }

    fn fields(&mut self, open: &str, close: &str) -> Parsed<Vec<Field<'a>>> {
        let mut last_implicit_id = 0;
        let fields = self.between(open, close, |parser| parser.field(&mut last_implicit_id))?;
        let mut ids = BTreeSet::new();
        let mut names = BTreeSet::new();
        for Field { id, name, .. } in &fields {
            if !ids.insert(id) {
                return Err(name.at.error(Cause::DuplicateId(*id)));
            }
            if !names.insert(name.text) {
                return Err(name.at.error(Cause::DuplicateName(name.text.into())));
            }
        }
        Ok(fields)
    }

    /// Like Apache's compiler, this numbers a field without a positive id from -1 down.
    fn field_id(&mut self, last_implicit_id: &mut i16) -> Parsed<i16> {
        if let Kind::Integer(id) = self.token.kind {
            self.advance()?;
            self.require(":")?;
            if id > 0 {
                // The compiler only warns of a larger id, of which the wire holds 16 bits.
                return Ok(id as i16);
            }
        }
        *last_implicit_id = last_implicit_id.wrapping_sub(1);
        Ok(*last_implicit_id)
    }

    fn field(&mut self, last_implicit_id: &mut i16) -> Parsed<Field<'a>> {
        let id = self.field_id(last_implicit_id)?;
        let requiredness = if self.take("required")? {
            Requiredness::Required
        } else if self.take("optional")? {
            Requiredness::Optional
        } else {
            Requiredness::Default
        };
        let ty = self.type_name()?;
        self.take("&")?;
        let name = without_dot(self.word("a field's name")?)?;
        let default = if self.take("=")? { Some(self.literal()?) } else { None };
        self.take("xsd_optional")?;
        self.take("xsd_nillable")?;
        if self.take("xsd_attrs")? {
            self.fields("{", "}")?;
        }
        self.annotations()?;
        Ok(Field { id, name, requiredness, ty, default })
    }

    fn service(&mut self) -> Parsed<Service<'a>> {
        let name = self.name()?;
        let parent = if self.take("extends")? { Some(self.identifier("a service")?) } else { None };
        Ok(Service { name, parent, methods: self.between("{", "}", Self::method)? })
    }

    fn method(&mut self) -> Parsed<Method<'a>> {
        let is_oneway = self.take("oneway")? || self.take("async")?;
        let returns = if self.take("void")? { None } else { Some(self.type_name()?) };
        let name = self.name()?;
        let arguments = self.fields("(", ")")?;
        let throws = if self.take("throws")? { self.fields("(", ")")? } else { Vec::new() };
        if is_oneway && !throws.is_empty() {
            return Err(name.at.error(Cause::OnewayThrows));
        }
        self.annotations()?;
        Ok(Method { name, is_oneway, returns, arguments, throws })
    }

    fn type_name(&mut self) -> Parsed<TypeName<'a>> {
        let at = self.token.at;
        let form = if let Some(base) = base_type(self.token.spelling) {
            self.advance()?;
            TypeForm::Base(base)
        } else if matches!(self.token.spelling, "list" | "set" | "map") {
            self.nested(Self::container)?
        } else {
            return Ok(TypeName { form: TypeForm::Named(self.identifier("a type")?.text), at });
        };
        self.annotations()?;
        Ok(TypeName { form, at })
    }

    fn container(&mut self) -> Parsed<TypeForm<'a>> {
        let keyword = self.advance()?.spelling;
        self.cpp_type()?;
        self.require("<")?;
        let first = Box::new(self.type_name()?);
        let form = match keyword {
            "list" => TypeForm::List(first),
            "set" => TypeForm::Set(first),
            _ => {
                self.require(",")?;
                TypeForm::Map(first, Box::new(self.type_name()?))
            }
        };
        self.require(">")?;
        self.cpp_type()?;
        Ok(form)
    }

    fn cpp_type(&mut self) -> Parsed<()> {
        if self.take("cpp_type")? {
            self.text()?;
        }
        Ok(())
    }

    fn literal(&mut self) -> Parsed<Literal<'a>> {
        let at = self.token.at;
        let form = match (&self.token.kind, self.token.spelling) {
            (Kind::Integer(_), _) => LiteralForm::Integer(self.integer()?),
            (&Kind::Double(value), _) => self.advance().map(|_| LiteralForm::Double(value))?,
            (Kind::Text(_), _) => LiteralForm::Text(self.text()?.into()),
            (_, "[") => LiteralForm::List(self.between("[", "]", Self::literal)?),
            (_, "{") => LiteralForm::Map(self.between("{", "}", |parser| {
                let key = parser.literal()?;
                parser.require(":")?;
                Ok((key, parser.literal()?))
            })?),
            _ => LiteralForm::Named(self.identifier("a value")?.text),
        };
        Ok(Literal { form, at })
    }
}

fn without_dot(name: Name<'_>) -> Parsed<Name<'_>> {
    if name.text.contains('.') {
        return Err(name.at.error(Cause::DottedName(name.text.into())));
    }
    Ok(name)
}
