//! Typed access to the keys of one side, which may stand at the target's root or inside the side.

use crate::source::describe;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::time::Duration;

const MAX_SECONDS: f64 = 1e9;
const MAX_SIGNAL: u64 = 64;

/// A key that holds something other than it should.
#[derive(Debug)]
pub(crate) struct Mismatch {
    pub key: String,
    pub expected: &'static str,
    pub found: String,
}

type Object = Map<String, Value>;

pub(crate) struct Fields<'a> {
    pub root: &'a Object,
    /// The side's key and object. A feature has none.
    pub side: Option<(&'static str, &'a Object)>,
}

struct Entry<'a> {
    side: Option<&'static str>,
    key: &'static str,
    value: &'a Value,
}

impl<'a> Entry<'a> {
    fn mismatch(&self, expected: &'static str, found: &Value) -> Mismatch {
        let key = self.side.map_or_else(|| self.key.into(), |side| format!("{side}.{}", self.key));
        Mismatch { key, expected, found: describe(found) }
    }

    fn text(&self, value: &Value, expected: &'static str) -> Result<String, Mismatch> {
        match value.as_str() {
            Some(text) if text.contains('\0') => Err(self.mismatch("text without NUL", value)),
            Some(text) => Ok(text.into()),
            None => Err(self.mismatch(expected, value)),
        }
    }

    fn list(&self) -> Result<Vec<String>, Mismatch> {
        const EXPECTED: &str = "an array of strings";
        let items = self.value.as_array().ok_or_else(|| self.mismatch(EXPECTED, self.value))?;
        items.iter().map(|item| self.text(item, "only strings in the array")).collect()
    }

    fn convert<T>(
        &self,
        expected: &'static str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T, Mismatch> {
        convert(self.value).ok_or_else(|| self.mismatch(expected, self.value))
    }
}

impl<'a> Fields<'a> {
    /// The root's value first, then the side's. `null` counts as absent.
    fn entries(&self, key: &'static str) -> impl Iterator<Item = Entry<'a>> {
        let side = self.side.map(|(name, object)| (Some(name), object));
        [Some((None, self.root)), side].into_iter().flatten().filter_map(move |(side, object)| {
            object.get(key).filter(|value| !value.is_null()).map(|value| Entry { side, key, value })
        })
    }

    /// The side's value replaces the root's.
    fn replaced<T>(
        &self,
        key: &'static str,
        read: impl FnOnce(Entry<'a>) -> Result<T, Mismatch>,
    ) -> Result<Option<T>, Mismatch> {
        self.entries(key).last().map(read).transpose()
    }

    pub fn missing(&self, key: &'static str, expected: &'static str) -> Mismatch {
        let entry = self.entries(key).last();
        match entry {
            Some(entry) => entry.mismatch(expected, entry.value),
            None => {
                let absent = Entry { side: self.side.map(|side| side.0), key, value: &Value::Null };
                Mismatch { found: "no such key".into(), ..absent.mismatch(expected, absent.value) }
            }
        }
    }

    pub fn joined(&self, key: &'static str) -> Result<Vec<String>, Mismatch> {
        let lists: Result<Vec<_>, _> = self.entries(key).map(|entry| entry.list()).collect();
        Ok(lists?.concat())
    }

    pub fn required(&self, key: &'static str) -> Result<Vec<String>, Mismatch> {
        match self.entries(key).next() {
            Some(_) => self.joined(key),
            None => Err(self.missing(key, "an array of strings")),
        }
    }

    /// The side's list if it names anything, else the root's.
    pub fn innermost_list(&self, key: &'static str) -> Result<Vec<String>, Mismatch> {
        let lists: Result<Vec<_>, _> = self.entries(key).map(|entry| entry.list()).collect();
        Ok(lists?.into_iter().rfind(|list| !list.is_empty()).unwrap_or_default())
    }

    pub fn text(&self, key: &'static str) -> Result<Option<String>, Mismatch> {
        self.replaced(key, |entry| entry.text(entry.value, "a string"))
    }

    pub fn flag(&self, key: &'static str) -> Result<bool, Mismatch> {
        let flag = self.replaced(key, |entry| entry.convert("true or false", Value::as_bool))?;
        Ok(flag.unwrap_or(false))
    }

    /// Zero counts as unset.
    pub fn seconds(&self, key: &'static str) -> Result<Option<Duration>, Mismatch> {
        let seconds = self.replaced(key, |entry| {
            entry.convert("a number of seconds from 0 to 1000000000", |value| {
                let seconds = value.as_f64().filter(|&seconds| seconds <= MAX_SECONDS)?;
                Duration::try_from_secs_f64(seconds).ok()
            })
        })?;
        Ok(seconds.filter(|seconds| !seconds.is_zero()))
    }

    /// Zero counts as unset.
    pub fn signal(&self, key: &'static str) -> Result<Option<i32>, Mismatch> {
        let signal = self.replaced(key, |entry| {
            entry.convert("a signal number from 0 to 64", |value| {
                value.as_u64().filter(|&number| number <= MAX_SIGNAL).map(|number| number as i32)
            })
        })?;
        Ok(signal.filter(|&number| number != 0))
    }

    pub fn environment(&self, key: &'static str) -> Result<BTreeMap<String, String>, Mismatch> {
        let variables = self.replaced(key, |entry| {
            let object = entry.convert("an object of strings", Value::as_object)?;
            let variable = |(name, value): (&String, &Value)| {
                if name.is_empty() || name.contains(['=', '\0']) {
                    return Err(entry.mismatch("variable names", &name.as_str().into()));
                }
                Ok((name.clone(), entry.text(value, "a string for each variable")?))
            };
            object.iter().map(variable).collect()
        })?;
        Ok(variables.unwrap_or_default())
    }
}
