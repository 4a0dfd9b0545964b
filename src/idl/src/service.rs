//! A service with its methods, and the choice of one.

use crate::{Idl, Struct, Types};
use std::collections::BTreeMap;
use std::iter;
use std::sync::Arc;

/// A clone shares all but the name.
#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    pub name: String,
    /// The structs and enums that its methods' types refer to.
    pub types: Arc<Types>,
    pub parent: Option<Arc<Service>>,
    pub(crate) own: Arc<OwnMethods>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct OwnMethods {
    pub in_order: Vec<Method>,
    pub indexes: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Method {
    pub name: String,
    pub is_oneway: bool,
    pub arguments: Struct,
    /// The return value as field 0, if there is one, then the declared exceptions.
    pub result: Struct,
}

impl Service {
    /// This service, then those that it extends.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        iter::successors(Some(self), |service| service.parent.as_deref())
    }

    /// Its own methods in the order of the IDL, then the inherited ones.
    pub fn methods(&self) -> impl Iterator<Item = &Method> {
        self.lineage().flat_map(|service| &service.own.in_order)
    }

    pub fn method(&self, name: &str) -> Option<&Method> {
        self.lineage().find_map(|it| it.own.indexes.get(name).map(|&index| &it.own.in_order[index]))
    }

    /// The name without an included file's prefix, as programs know it.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ChoiceError {
    #[error("the IDL defines no service")]
    NoService,
    #[error("the IDL has several services, so name one of {}", .0.join(", "))]
    Several(Vec<String>),
    #[error("the IDL has no service {name}, only {}", .known.join(", "))]
    Unknown { name: String, known: Vec<String> },
}

impl Idl {
    /// The service of this name, or without a name the only one. The services of included files
    /// count where the main file has none that fits.
    pub fn service(&self, name: Option<&str>) -> Result<&Service, ChoiceError> {
        let fits =
            |it: &&Service| name.is_none_or(|name| name == it.name || name == it.short_name());
        for services in [&self.services, &self.included_services] {
            match Vec::from_iter(services.iter().filter(fits))[..] {
                [] => {}
                [only] => return Ok(only),
                ref several => return Err(ChoiceError::Several(names(several.iter().copied()))),
            }
        }
        let known = names(self.services.iter().chain(&self.included_services));
        match name {
            Some(name) if !known.is_empty() => {
                Err(ChoiceError::Unknown { name: name.into(), known })
            }
            _ => Err(ChoiceError::NoService),
        }
    }
}

fn names<'a>(services: impl Iterator<Item = &'a Service>) -> Vec<String> {
    services.map(|service| service.name.clone()).collect()
}
