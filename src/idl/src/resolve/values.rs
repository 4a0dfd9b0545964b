//! Turns a constant or a default as it is written into a [`Value`] of its type.

use super::scope::{NamedValue, Scope};
use crate::error::{Cause, Error};
use crate::limits::{MAX_DEPTH, MAX_VALUES};
use crate::syntax::{Literal, LiteralForm, Name};
use crate::{Type, Types, Value};

pub struct Evaluator<'a> {
    pub scopes: &'a [Scope<'a>],
    pub values: usize,
}

impl<'a> Evaluator<'a> {
    pub fn value(
        &mut self,
        types: &Types,
        scope: &'a Scope<'a>,
        literal: &Literal<'_>,
        ty: &Type,
        depth: usize,
    ) -> Result<Value, Error> {
        self.values += 1;
        if depth > MAX_DEPTH {
            return Err(scope.error(literal.at, Cause::TooDeep));
        }
        if self.values > MAX_VALUES {
            return Err(scope.error(literal.at, Cause::TooManyValues));
        }
        let wrong = |at| scope.error(at, Cause::WrongValue(types.spell(ty)));
        let scopes = self.scopes;
        let mut part = |scope, literal, ty| self.value(types, scope, literal, ty, depth + 1);
        let value = match (&literal.form, ty) {
            (LiteralForm::Named(text), _) => {
                let name = Name { text, at: literal.at };
                match enum_value(types, ty, text) {
                    Some(value) => Some(value),
                    None => match scope
                        .find(scopes, "constant", name, |it, name| it.values.get(name))?
                    {
                        (home, NamedValue::Constant(literal)) => Some(part(home, literal, ty)?),
                        (_, NamedValue::OfEnum(_)) if matches!(ty, Type::Enum(_)) => None,
                        (_, NamedValue::OfEnum(value)) => integer(types, ty, (*value).into()),
                    },
                }
            }
            (LiteralForm::List(items), Type::List(element) | Type::Set(element)) => {
                let items = items.iter().map(|item| part(scope, item, element));
                Some(Value::List(items.collect::<Result<_, _>>()?))
            }
            (LiteralForm::Map(entries), Type::Map(key_type, value_type)) => {
                let entries = entries.iter().map(|(key, value)| {
                    Ok((part(scope, key, key_type)?, part(scope, value, value_type)?))
                });
                Some(Value::Map(entries.collect::<Result<_, Error>>()?))
            }
            (LiteralForm::Map(entries), Type::Struct(id)) => {
                let fields = entries.iter().map(|(key, value)| {
                    let LiteralForm::Text(name) = &key.form else { return Err(wrong(key.at)) };
                    let Some(field) = types[*id].fields.iter().find(|it| it.name == **name) else {
                        let cause = Cause::Undefined { what: "field", name: name.to_string() };
                        return Err(scope.error(key.at, cause));
                    };
                    Ok((field.id, part(scope, value, &field.ty)?))
                });
                Some(Value::Struct(fields.collect::<Result<_, _>>()?))
            }
            // Apache's compiler takes anything else for an empty container, as in `set<i32> s = {}`.
            (_, Type::List(_) | Type::Set(_)) => Some(Value::List(Vec::new())),
            (_, Type::Map(..)) => Some(Value::Map(Vec::new())),
            (LiteralForm::Integer(value), _) => integer(types, ty, *value),
            (LiteralForm::Double(value), Type::Double) => Some(Value::Double(*value)),
            (LiteralForm::Text(text), Type::String | Type::Binary) => {
                Some(Value::Text(text.clone()))
            }
            (LiteralForm::Text(text), Type::Uuid) => text.parse().ok().map(Value::Uuid),
            _ => None,
        };
        value.ok_or_else(|| wrong(literal.at))
    }
}

/// Like Apache's compiler, this goes by the last part of the name, since a typedef may come before.
fn enum_value(types: &Types, ty: &Type, name: &str) -> Option<Value> {
    let Type::Enum(id) = ty else { return None };
    let (_, last) = name.rsplit_once('.')?;
    let (_, value) = types[*id].values.iter().find(|(name, _)| name == last)?;
    Some(Value::Integer((*value).into()))
}

fn integer(types: &Types, ty: &Type, value: i64) -> Option<Value> {
    match ty {
        Type::Bool => Some(Value::Bool(value != 0)),
        Type::I8 | Type::I16 | Type::I32 | Type::I64 => Some(Value::Integer(value)),
        Type::Double => Some(Value::Double(value as f64)),
        Type::Enum(id) => types[*id].name_of(value.try_into().ok()?).map(|_| Value::Integer(value)),
        _ => None,
    }
}
