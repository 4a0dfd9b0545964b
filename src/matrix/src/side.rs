//! The servers and clients that a `tests.json` defines.

use crate::case::Role;
use crate::fields::{Fields, Mismatch};
use crate::source::{Source, SourceError, describe, quote};
use crate::spelling::{self, SpellingError};
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const KEYS: [&str; 17] = [
    "name",
    "server",
    "client",
    "command",
    "workdir",
    "requires",
    "env",
    "platforms",
    "protocols",
    "transports",
    "sockets",
    "remote_args",
    "extra_args",
    "join_args",
    "delay",
    "timeout",
    "stop_signal",
];

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error(transparent)]
    Spelling(#[from] SpellingError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("{origin}: expected {expected}, found {found}")]
    Shape { origin: String, expected: &'static str, found: String },
    #[error("{origin}, key \"{key}\": expected {expected}, found {found}")]
    Key { origin: String, key: String, expected: &'static str, found: String },
}

/// Each `spec` that a side offers, with the `impl`s that it can be passed for it.
pub(crate) type Offers = BTreeMap<Box<str>, Box<[Arc<str>]>>;

/// Where a side of an agent's is.
#[derive(Clone, Debug)]
pub struct OnAgent {
    pub agent: String,
    /// Among [`crate::agent_sides`], by which the runner names it to the agent.
    pub position: usize,
    pub(crate) is_built: bool,
}

/// A server or a client: a target's root merged with that side's object.
#[derive(Clone, Debug)]
pub struct Side {
    pub name: String,
    /// Never empty.
    pub command: Vec<String>,
    /// Normalised. Relative to the folder of `tests.json`, unless it was written as absolute.
    pub workdir: PathBuf,
    pub env: BTreeMap<String, String>,
    /// If so, its paths are the agent's, and mean nothing on this machine.
    pub on_agent: Option<OnAgent>,
    /// Paths in `workdir` without which the side counts as not built.
    pub(crate) requires: Vec<String>,
    pub(crate) built_in: bool,
    /// The file and target, for messages.
    pub(crate) origin: String,
    pub(crate) platforms: Vec<String>,
    pub(crate) protocols: Offers,
    pub(crate) transports: Offers,
    pub(crate) sockets: BTreeSet<Arc<str>>,
    pub(crate) remote_args: Vec<String>,
    pub(crate) extra_args: Vec<String>,
    pub(crate) join_args: bool,
    pub(crate) delay: Option<Duration>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) stop_signal: Option<i32>,
    pub(crate) is_feature: bool,
    /// By `--with-reference` or `--conformance`.
    pub(crate) is_added: bool,
    /// It has taken another side's place, and is not given the arguments meant for that.
    pub(crate) is_stand_in: bool,
    pub(crate) is_debugged: bool,
}

impl Side {
    fn read(fields: &Fields<'_>, origin: &str, source: &Source) -> Result<Arc<Self>, TargetError> {
        let side = Self::from_fields(fields, origin, source).map_err(|wrong| wrong.at(origin))?;
        spelling::check_side(&side)?;
        Ok(Arc::new(side))
    }

    fn from_fields(fields: &Fields<'_>, origin: &str, source: &Source) -> Result<Self, Mismatch> {
        let name = target_name(fields)?;
        let command = fields.joined("command")?;
        if command.first().is_none_or(String::is_empty) {
            return Err(fields.missing("command", "an array that starts with a program"));
        }
        Ok(Self {
            name,
            command,
            workdir: normalise(Path::new(&fields.text("workdir")?.unwrap_or_default())),
            requires: fields.joined("requires")?,
            env: fields.environment("env")?,
            on_agent: None,
            is_debugged: false,
            built_in: source.built_in,
            is_added: source.is_added,
            origin: origin.into(),
            platforms: fields.innermost_list("platforms")?,
            protocols: offers(fields.required("protocols")?),
            transports: offers(fields.required("transports")?),
            sockets: fields.required("sockets")?.into_iter().map(Arc::from).collect(),
            remote_args: fields.joined("remote_args")?,
            extra_args: fields.joined("extra_args")?,
            join_args: fields.flag("join_args")?,
            delay: fields.seconds("delay")?,
            timeout: fields.seconds("timeout")?,
            stop_signal: fields.signal("stop_signal")?,
            is_stand_in: false,
            is_feature: fields.side.is_none(),
        })
    }

    /// The kind and spelling of each value on which this side can pair.
    pub(crate) fn offered(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let protocols = self.protocols.keys().map(|spec| ("protocol", &**spec));
        let transports = self.transports.keys().map(|spec| ("transport", &**spec));
        protocols.chain(transports).chain(self.sockets.iter().map(|socket| ("socket", &**socket)))
    }

    /// Some feature tests, and some of the reference peer's checks, pass by being refused.
    /// Nor is a debugged pair checked, as it has no verdict.
    pub fn may_pass_unanswered(&self) -> bool {
        self.is_debugged || self.is_feature || self.is_peer()
    }

    pub fn agent(&self) -> Option<&str> {
        self.on_agent.as_ref().map(|place| &*place.agent)
    }

    pub(crate) fn runs_on(&self, platform: &str) -> bool {
        self.platforms.is_empty() || self.platforms.iter().any(|name| name == platform)
    }
}

impl Mismatch {
    fn at(self, origin: &str) -> TargetError {
        let Self { key, expected, found } = self;
        TargetError::Key { origin: origin.into(), key, expected, found }
    }
}

/// Everything that one or more `tests.json` files define, for any platform.
#[derive(Default)]
pub(crate) struct Targets {
    pub names: BTreeSet<String>,
    pub servers: Vec<Arc<Side>>,
    pub clients: Vec<Arc<Side>>,
}

impl Targets {
    pub fn add(&mut self, source: &Source) -> Result<(), TargetError> {
        for_each_target(source, |root, origin| self.add_target(root, origin, source))
    }

    fn add_target(
        &mut self,
        root: &Map<String, Value>,
        origin: &str,
        source: &Source,
    ) -> Result<(), TargetError> {
        let whole = Fields { root, side: None };
        self.names.insert(target_name(&whole).map_err(|mismatch| mismatch.at(origin))?);
        let mut has_side = false;
        for (role, sides) in [(Role::Server, &mut self.servers), (Role::Client, &mut self.clients)]
        {
            let key = role.as_str();
            match root.get(key) {
                None | Some(Value::Null) => continue,
                // Upstream takes an empty object for no side.
                Some(Value::Object(object)) if object.is_empty() => {}
                Some(Value::Object(object)) => {
                    check_keys(object, origin)?;
                    let fields = Fields { root, side: Some((key, object)) };
                    let side = Side::read(&fields, origin, source)?;
                    self.names.insert(side.name.clone());
                    sides.push(side);
                }
                Some(_) => return Err(whole.missing(key, "an object").at(origin)),
            }
            has_side = true;
        }
        if has_side {
            return Ok(());
        }
        Err(TargetError::Shape {
            origin: origin.into(),
            expected: "a \"server\" object, a \"client\" object or both",
            found: "neither".into(),
        })
    }
}

/// The flat client definitions of `features/tests.json`.
pub(crate) fn read_features(source: &Source) -> Result<Vec<Arc<Side>>, TargetError> {
    let mut features = Vec::new();
    for_each_target(source, |root, origin| {
        features.push(Side::read(&Fields { root, side: None }, origin, source)?);
        Ok(())
    })?;
    Ok(features)
}

fn for_each_target(
    source: &Source,
    mut visit: impl FnMut(&Map<String, Value>, &str) -> Result<(), TargetError>,
) -> Result<(), TargetError> {
    for (index, target) in source.array("an array of targets")?.iter().enumerate() {
        let mut origin = format!("{}: target {}", source.name(), index + 1);
        if let Some(name) = target.get("name").and_then(Value::as_str) {
            origin += &format!(" ({})", quote(name));
        }
        match target.as_object() {
            Some(root) => {
                check_keys(root, &origin)?;
                visit(root, &origin)?;
            }
            None => {
                let found = describe(target);
                return Err(TargetError::Shape { origin, expected: "an object", found });
            }
        }
    }
    Ok(())
}

/// JSON has no comments, so people turn a key off by a mark before it, as in `_timeout`.
fn check_keys(object: &Map<String, Value>, origin: &str) -> Result<(), SpellingError> {
    let mut keys =
        object.keys().filter(|key| !key.starts_with(|it: char| it.is_ascii_punctuation()));
    keys.try_for_each(|key| spelling::check_word(origin, "key", key, &KEYS))
}

fn target_name(fields: &Fields<'_>) -> Result<String, Mismatch> {
    let name = fields.text("name")?.filter(|name| !name.is_empty());
    name.ok_or_else(|| fields.missing("name", "a string that is not empty"))
}

fn offers(entries: Vec<String>) -> Offers {
    let pairs = entries.iter().map(|entry| match entry.split_once(':').unwrap_or((entry, "")) {
        (spec, "") => (spec, spec),
        pair => pair,
    });
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_unstable();
    pairs.dedup();
    let offer = |pairs: &[(&str, &str)]| {
        (
            pairs[0].0.into(),
            pairs.iter().map(|&(_, implementation)| implementation.into()).collect(),
        )
    };
    pairs.chunk_by(|one, next| one.0 == next.0).map(offer).collect()
}

fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => {
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    if normal.as_os_str().is_empty() { ".".into() } else { normal }
}
