//! Reads the targets of a `tests.json` into servers and clients.

use crate::fields::{Fields, Mismatch};
use crate::placeholders::{self, Placeholder, PlaceholderError};
use crate::role::Role;
use crate::side::{Offers, PEER_CHECK_FLAG, PEER_PROGRAM, Side, SideKind};
use crate::side_idl::{IdlError, IdlPaths, IdlReader};
use crate::source::{Source, SourceError, describe, quote};
use crate::spelling::{self, SpellingError};
use serde_json::{Map, Value};
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use thrift_cross_vocabulary::CheckSpec;

const KEYS: [&str; 20] = [
    "name",
    "server",
    "client",
    "idl",
    "service",
    "idl_includes",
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
    #[error("{origin}: {cause}")]
    Idl { origin: String, cause: Box<IdlError> },
    #[error("{origin}: {cause}")]
    Placeholder { origin: String, cause: PlaceholderError },
}

/// Reads the sides of one file.
struct SideReader<'a> {
    source: &'a Source,
    platform: &'a str,
    checks: &'a [CheckSpec],
    idls: IdlReader<'a>,
}

impl<'a> SideReader<'a> {
    fn new(source: &'a Source, platform: &'a str, checks: &'a [CheckSpec]) -> Self {
        Self { source, platform, checks, idls: IdlReader::new(&source.idl_place) }
    }

    fn read(&mut self, fields: &Fields<'_>, role: Role, origin: &str) -> Result<Side, TargetError> {
        let at_origin = |mismatch: Mismatch| mismatch.at(origin);
        let mut side = side_of(fields, origin, self.source, self.checks).map_err(at_origin)?;
        spelling::check_side(&side)?;
        placeholders::check_side(&side, role)
            .map_err(|cause| TargetError::Placeholder { origin: origin.into(), cause })?;
        let service = fields.text("service").map_err(at_origin)?;
        // The IDL of another platform's side need not be on this machine.
        if let Some(paths) = idl_paths(fields).map_err(at_origin)?
            && side.runs_on(self.platform)
        {
            let idl = self.idls.read(paths, service.as_deref());
            let at_origin =
                |cause| TargetError::Idl { origin: origin.into(), cause: Box::new(cause) };
            side.idl = Some(idl.map_err(at_origin)?);
        }
        Ok(side)
    }
}

fn idl_paths(fields: &Fields<'_>) -> Result<Option<IdlPaths>, Mismatch> {
    let include_folders = fields.joined("idl_includes")?;
    match fields.text("idl")? {
        None if include_folders.is_empty() && fields.text("service")?.is_none() => Ok(None),
        Some(file) if !file.is_empty() => Ok(Some(IdlPaths { file, include_folders })),
        _ => Err(fields.missing("idl", "the path of the .thrift file that defines the service")),
    }
}

fn side_of(
    fields: &Fields<'_>,
    origin: &str,
    source: &Source,
    checks: &[CheckSpec],
) -> Result<Side, Mismatch> {
    let name = target_name(fields)?;
    let command = fields.joined("command")?;
    if command.first().is_none_or(String::is_empty) {
        return Err(fields.missing("command", "an array that starts with a program"));
    }
    let env = fields.environment("env")?;
    Ok(Side {
        placeholders: Placeholder::all_in(command.iter().chain(env.values())),
        idl: None,
        name: name.into(),
        kind: if fields.side.is_none() { SideKind::Feature } else { kind_of(&command, checks) },
        command,
        workdir: normalise(Path::new(&fields.text("workdir")?.unwrap_or_default())),
        requires: fields.joined("requires")?,
        env,
        on_agent: None,
        author: source.author,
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
    })
}

/// A user's own `tests.json` may name the reference peer too, as it does in a Fuchsia package.
fn kind_of(command: &[String], checks: &[CheckSpec]) -> SideKind {
    if command[0] != PEER_PROGRAM {
        return SideKind::Program;
    }
    let name = command.last().and_then(|flag| flag.strip_prefix(PEER_CHECK_FLAG));
    let check = checks.iter().find(|check| Some(check.name) == name);
    check.map_or(SideKind::Peer, |check| SideKind::Check(Box::new(check.clone())))
}

impl Mismatch {
    fn at(self, origin: &str) -> TargetError {
        let Self { key, expected, found } = self;
        TargetError::Key { origin: origin.into(), key, expected, found }
    }
}

/// What one or more `tests.json` files define for one platform.
pub(crate) struct Targets {
    platform: &'static str,
    /// With those of other platforms.
    pub names: BTreeSet<String>,
    pub servers: Vec<Arc<Side>>,
    pub clients: Vec<Arc<Side>>,
}

impl Targets {
    pub fn on(platform: &'static str) -> Self {
        Self { platform, names: BTreeSet::new(), servers: Vec::new(), clients: Vec::new() }
    }

    pub fn add(&mut self, source: &Source, checks: &[CheckSpec]) -> Result<(), TargetError> {
        let mut reader = SideReader::new(source, self.platform, checks);
        for_each_target(source, |root, origin| self.add_target(root, origin, &mut reader))
    }

    fn add_target(
        &mut self,
        root: &Map<String, Value>,
        origin: &str,
        reader: &mut SideReader<'_>,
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
                    let side = reader.read(&fields, role, origin)?;
                    self.names.insert(side.name.to_string());
                    sides.extend(side.runs_on(self.platform).then(|| Arc::new(side)));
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
pub(crate) fn read_features(
    source: &Source,
    platform: &str,
) -> Result<Vec<Arc<Side>>, TargetError> {
    let mut features = Vec::new();
    let mut reader = SideReader::new(source, platform, &[]);
    for_each_target(source, |root, origin| {
        let side = reader.read(&Fields { root, side: None }, Role::Client, origin)?;
        features.extend(side.runs_on(platform).then(|| Arc::new(side)));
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
