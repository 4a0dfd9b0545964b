//! Turns a type as it is written into a [`Type`].

use super::scope::{Definition, Scope};
use crate::Type;
use crate::error::{Cause, Error};
use crate::limits::{MAX_DEPTH, MAX_TYPE_PARTS};
use crate::syntax::{Name, TypeForm, TypeName};
use std::sync::Arc;

pub fn resolve<'a>(
    scopes: &'a [Scope<'a>],
    scope: &'a Scope<'a>,
    name: &TypeName<'_>,
) -> Result<Type, Error> {
    Expansion { scopes, parts: 0 }.expand(scope, name, 0)
}

struct Expansion<'a> {
    scopes: &'a [Scope<'a>],
    parts: usize,
}

impl<'a> Expansion<'a> {
    fn expand(
        &mut self,
        scope: &'a Scope<'a>,
        TypeName { form, at }: &TypeName<'_>,
        depth: usize,
    ) -> Result<Type, Error> {
        self.parts += 1;
        if depth > MAX_DEPTH {
            return Err(scope.error(*at, Cause::TooDeep));
        }
        if self.parts > MAX_TYPE_PARTS {
            return Err(scope.error(*at, Cause::TypeTooLarge));
        }
        let mut part = |name| self.expand(scope, name, depth + 1).map(Arc::new);
        Ok(match form {
            TypeForm::Base(ty) => ty.clone(),
            TypeForm::List(element) => Type::List(part(element)?),
            TypeForm::Set(element) => Type::Set(part(element)?),
            TypeForm::Map(key, value) => Type::Map(part(key)?, part(value)?),
            TypeForm::Named(text) => {
                let name = Name { text, at: *at };
                match scope.find(self.scopes, "type", name, |it, name| it.definitions.get(name))? {
                    (_, Definition::Type(ty)) => ty.clone(),
                    (home, Definition::Typedef(ty)) => self.expand(home, ty, depth + 1)?,
                    (_, Definition::Service(_)) => {
                        let cause = Cause::Undefined { what: "type", name: name.text.into() };
                        return Err(scope.error(*at, cause));
                    }
                }
            }
        })
    }
}
