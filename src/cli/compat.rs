//! `thrift-cross compat`: whether a change to an IDL breaks the programs of the old one.

use crate::output;
use anyhow::ensure;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use thrift_cross_idl::{Direction, Idl, Skew, Versions, compare_versions};
use thrift_cross_matrix::read_idl;

#[derive(Debug, clap::Args)]
pub struct CompatArgs {
    /// The IDL that existing programs were built from
    #[arg(value_name = "OLD.thrift")]
    old: PathBuf,
    /// The changed IDL
    #[arg(value_name = "NEW.thrift")]
    new: PathBuf,
    /// Look for included files in this folder too
    #[arg(short = 'I', long = "include", value_name = "FOLDER")]
    include_folders: Vec<PathBuf>,
    /// Compare only this service [default: all services, and the types that none uses]
    #[arg(long, value_name = "NAME")]
    service: Option<String>,
}

pub fn main(args: &CompatArgs) -> anyhow::Result<ExitCode> {
    ensure!(
        real_path(&args.old).is_none_or(|old| Some(old) != real_path(&args.new)),
        "there is nothing to compare: both versions are the file {}",
        args.new.display()
    );
    let old = read_idl(&args.old, &args.include_folders)?;
    let new = read_idl(&args.new, &args.include_folders)?;
    let versions =
        compare_versions(&Idl::parse(&old)?, &Idl::parse(&new)?, args.service.as_deref())?;

    let old_files = BTreeSet::from_iter(old.paths().filter_map(real_path));
    for path in new.paths().filter(|it| real_path(it).is_some_and(|it| old_files.contains(&it))) {
        output::note(&format!("both versions include the same {path}, so no change to it is seen"));
    }
    let breaks = versions.skews.iter().any(Skew::breaks);
    output::print_lines(lines(&versions))?;
    Ok(if breaks { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn real_path(path: impl AsRef<Path>) -> Option<PathBuf> {
    fs::canonicalize(path).ok()
}

fn lines(versions: &Versions) -> Vec<String> {
    let mut lines = Vec::new();
    let mut broken = Vec::new();
    for direction in Direction::ALL {
        let title = match direction {
            Direction::OldClient => "old clients with new servers",
            Direction::OldServer => "new clients with old servers",
            Direction::OldWriter => "old writers with new readers",
            Direction::OldReader => "new writers with old readers",
        };
        let mut skews =
            Vec::from_iter(versions.skews.iter().filter(|it| it.direction == direction));
        skews.sort_by_key(|skew| !skew.breaks());
        let Some(first) = skews.first() else { continue };
        if first.breaks() {
            broken.push(title);
        }
        lines.push(format!("{title}:"));
        lines.extend(skews.into_iter().map(line));
        lines.push(String::new());
    }
    let Versions { methods, other_types, .. } = versions;
    lines.push(format!("Methods compared: {methods}. Types that no method uses: {other_types}."));
    lines.push(match broken[..] {
        [] => "Compatible in both directions.".into(),
        _ => format!("This breaks {}.", broken.join(", and ")),
    });
    lines
}

fn line(skew: &Skew) -> String {
    let label = if skew.breaks() { "BREAKS" } else { "note  " };
    match &skew.service {
        Some(service) => format!("  {label} {service}.{}", skew.difference),
        None => format!("  {label} {}", skew.difference),
    }
}
