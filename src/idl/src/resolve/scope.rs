//! The names that each file defines, and those that it sees through its includes.

use crate::error::{Cause, Error, Place};
use crate::limits::MAX_DEPTH;
use crate::sources::Source;
use crate::syntax::{self, Literal, Name, TypeName};
use crate::{Enum, EnumId, Struct, StructId, Type, Types};
use std::collections::HashMap;
use std::path::Path;

pub enum Definition<'a> {
    Type(Type),
    Typedef(&'a TypeName<'a>),
    /// The index among its file's services.
    Service(usize),
}

pub enum NamedValue<'a> {
    Constant(&'a Literal<'a>),
    OfEnum(i32),
}

pub struct Scope<'a> {
    /// The index of its file.
    pub index: usize,
    pub source: &'a Source,
    pub syntax: &'a syntax::File<'a>,
    pub definitions: HashMap<&'a str, Definition<'a>>,
    pub values: HashMap<String, NamedValue<'a>>,
    /// The files that each prefix stands for.
    pub included: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Scope<'a> {
    /// Also adds the file's enums to `types`, and its structs, as yet without fields.
    pub fn declare(
        index: usize,
        source: &'a Source,
        syntax: &'a syntax::File<'a>,
        types: &mut Types,
    ) -> Result<Self, Error> {
        let mut scope = Self {
            index,
            source,
            syntax,
            definitions: HashMap::new(),
            values: HashMap::new(),
            included: HashMap::new(),
        };
        for (path, &file) in &source.includes {
            scope.included.entry(prefix(path)).or_default().push(file);
        }
        for it in &syntax.enums {
            scope.define(it.name, Definition::Type(Type::Enum(EnumId(types.enums.len()))))?;
            for (name, value) in &it.values {
                let qualified = format!("{}.{}", it.name.text, name.text);
                scope.define_value(qualified, name.at, NamedValue::OfEnum(*value))?;
            }
            let values = it.values.iter().map(|(name, value)| (name.text.into(), *value)).collect();
            types.enums.push(Enum { name: scope.full_name(it.name), values });
        }
        for it in &syntax.structs {
            scope.define(it.name, Definition::Type(Type::Struct(StructId(types.structs.len()))))?;
            let name = scope.full_name(it.name);
            types.structs.push(Struct { name, kind: it.kind, fields: Vec::new() });
        }
        for (name, ty) in &syntax.typedefs {
            scope.define(*name, Definition::Typedef(ty))?;
        }
        for (index, it) in syntax.services.iter().enumerate() {
            scope.define(it.name, Definition::Service(index))?;
        }
        for it in &syntax.constants {
            scope.define_value(it.name.text.into(), it.name.at, NamedValue::Constant(&it.value))?;
        }
        Ok(scope)
    }

    fn define(&mut self, name: Name<'a>, definition: Definition<'a>) -> Result<(), Error> {
        match self.definitions.insert(name.text, definition) {
            Some(_) => Err(self.error(name.at, Cause::DuplicateName(name.text.into()))),
            None => Ok(()),
        }
    }

    fn define_value(&mut self, name: String, at: Place, it: NamedValue<'a>) -> Result<(), Error> {
        match self.values.insert(name.clone(), it) {
            Some(_) => Err(self.error(at, Cause::DuplicateName(name))),
            None => Ok(()),
        }
    }

    pub fn full_name(&self, name: Name<'_>) -> String {
        match self.index {
            0 => name.text.into(),
            _ => format!("{}.{}", prefix(&self.source.path), name.text),
        }
    }

    pub fn error(&self, at: Place, cause: Cause) -> Error {
        self.source.error(at.error(cause))
    }

    /// What `get` finds under a name, in this file or, by its prefix, in an included one.
    pub fn find<T>(
        &'a self,
        scopes: &'a [Self],
        what: &'static str,
        name: Name<'_>,
        get: impl Fn(&'a Self, &str) -> Option<T>,
    ) -> Result<(&'a Self, T), Error> {
        let included = name.text.match_indices('.').flat_map(|(dot, _)| {
            let files = self.included.get(&name.text[..dot]).into_iter().flatten();
            files.map(move |&file| (&scopes[file], &name.text[dot + 1..]))
        });
        let mut candidates = [(self, name.text)].into_iter().chain(included);
        let found = candidates.find_map(|(scope, name)| Some((scope, get(scope, name)?)));
        found.ok_or_else(|| self.error(name.at, self.why_undefined(what, name.text)))
    }

    fn why_undefined(&self, what: &'static str, name: &str) -> Cause {
        let missing = self.syntax.includes.iter().find(|it| {
            let rest = name.strip_prefix(prefix(&it.path));
            rest.is_some_and(|it| it.starts_with('.'))
                && !self.source.includes.contains_key(&it.path)
        });
        match missing {
            Some(it) => Cause::MissingInclude { name: name.into(), include: it.path.clone() },
            None => Cause::Undefined { what, name: name.into() },
        }
    }
}

fn prefix(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

/// The indexes of the files, each after those that it includes.
pub fn include_order(scopes: &[Scope<'_>]) -> Result<Vec<usize>, Error> {
    let mut order = Vec::new();
    visit(scopes, 0, &mut Vec::new(), &mut order)?;
    Ok(order)
}

fn visit(
    scopes: &[Scope<'_>],
    file: usize,
    open: &mut Vec<usize>,
    order: &mut Vec<usize>,
) -> Result<(), Error> {
    let scope = &scopes[file];
    open.push(file);
    for include in &scope.syntax.includes {
        match scope.source.includes.get(&include.path) {
            Some(next) if open.contains(next) => {
                return Err(scope.error(include.at, Cause::IncludeCycle(include.path.clone())));
            }
            Some(_) if open.len() > MAX_DEPTH => {
                return Err(scope.error(include.at, Cause::TooDeep));
            }
            Some(next) if !order.contains(next) => visit(scopes, *next, open, order)?,
            _ => {}
        }
    }
    open.pop();
    order.push(file);
    Ok(())
}
