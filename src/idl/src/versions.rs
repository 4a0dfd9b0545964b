//! Whether programs that were built from an old IDL work with those built from a new one.

use crate::compare::{Walk, compare_services};
use crate::{
    Change, ChoiceError, Difference, Effect, Idl, Part, Service, TooComplex, Type, compare,
};
use std::collections::{BTreeMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    OldClient,
    OldServer,
    OldWriter,
    OldReader,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::OldClient, Self::OldServer, Self::OldWriter, Self::OldReader];
}

#[derive(Debug)]
pub struct Skew {
    pub direction: Direction,
    /// None for a type that no method uses, and for a whole service.
    pub service: Option<String>,
    pub difference: Difference,
}

impl Skew {
    /// A new program can do without what is new, but an old one uses what it always did.
    pub fn breaks(&self) -> bool {
        match self.difference.change.effect() {
            Effect::Breaks | Effect::BreaksJson => true,
            Effect::BreaksIfUsed => matches!(
                (self.direction, self.difference.part),
                (Direction::OldClient, Part::Call)
                    | (Direction::OldServer, Part::Reply)
                    | (Direction::OldWriter, _)
            ),
            Effect::Harmless => false,
        }
    }
}

#[derive(Debug, Default)]
pub struct Versions {
    pub skews: Vec<Skew>,
    /// The count of the methods that both have.
    pub methods: usize,
    /// The count of the structs and enums that both have, and that none of those methods uses.
    pub other_types: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum VersionsError {
    #[error("in the old version, {0}")]
    OldService(ChoiceError),
    #[error("in the new version, {0}")]
    NewService(ChoiceError),
    #[error("there is nothing to compare: the two versions have no method or type in common")]
    NothingInCommon,
    #[error(transparent)]
    TooComplex(#[from] TooComplex),
}

/// Compares the service of this name. Without a name it compares all services of the old IDL,
/// and then those types of its main file that they do not use.
pub fn compare_versions(
    old: &Idl,
    new: &Idl,
    service: Option<&str>,
) -> Result<Versions, VersionsError> {
    let services = match service {
        Some(_) => vec![old.service(service).map_err(VersionsError::OldService)?],
        None if old.services.is_empty() => old.included_services.iter().collect(),
        None => old.services.iter().collect(),
    };
    let mut versions = Versions::default();
    let mut used = HashSet::new();
    for before in services {
        match new.service(Some(&before.name)).or_else(|_| new.service(Some(before.short_name()))) {
            Ok(after) => used.extend(versions.add_service(before, after)?),
            Err(error @ ChoiceError::Several(_)) => return Err(VersionsError::NewService(error)),
            Err(_) => {
                let name = before.name.clone();
                let change = Change::ServiceOnlyInClient;
                let gone = Difference { name, part: Part::Call, path: String::new(), change };
                versions.add(Direction::OldClient, None, vec![gone]);
            }
        }
    }
    if service.is_none() {
        versions.add_other_types(old, new, &used)?;
    }
    if versions.methods + versions.other_types == 0 && !versions.skews.iter().any(Skew::breaks) {
        return Err(VersionsError::NothingInCommon);
    }
    Ok(versions)
}

impl Versions {
    fn add(&mut self, direction: Direction, service: Option<&str>, differences: Vec<Difference>) {
        let skew = |difference| Skew { direction, service: service.map(Into::into), difference };
        // The other direction tells of the same method.
        let told = differences.into_iter().filter(|it| it.change != Change::MethodOnlyInServer);
        self.skews.extend(told.map(skew));
    }

    /// Returns the old structs and enums that it compared.
    fn add_service(&mut self, old: &Service, new: &Service) -> Result<HashSet<Type>, TooComplex> {
        self.methods += old.methods().filter(|it| new.method(&it.name).is_some()).count();
        let compared = compare_services(old, new)?;
        self.add(Direction::OldClient, Some(&old.name), compared.differences);
        self.add(Direction::OldServer, Some(&old.name), compare(new, old)?);
        Ok(compared.client_types)
    }

    fn add_other_types(
        &mut self,
        old: &Idl,
        new: &Idl,
        used: &HashSet<Type>,
    ) -> Result<(), TooComplex> {
        let mut forward = Walk::new(Part::Data, &old.types, &new.types);
        let mut backward = Walk::new(Part::Data, &new.types, &old.types);
        let new_types = BTreeMap::from_iter(new.types.named());
        for (name, before) in old.types.named() {
            let is_included = name.contains('.');
            if let Some(after) =
                new_types.get(name).filter(|_| !is_included && !used.contains(&before))
            {
                self.other_types += 1;
                self.add(Direction::OldWriter, None, forward.of_types(name, &before, after)?);
                self.add(Direction::OldReader, None, backward.of_types(name, after, &before)?);
            }
        }
        Ok(())
    }
}
