//! The verdict of a case that compares the IDLs of a pair.

use crate::run::Run;
use crate::verdict::{Fault, Verdict};
use thrift_cross_matrix::{Case, Role::Client, VersionSkew};

/// Notes each difference, since the verdict has room for only a few.
pub(crate) fn compare_idls(run: &Run<'_>, index: usize, case: &Case) -> Verdict {
    let VersionSkew { breaks, notes } = match case.version_skew() {
        Ok(skew) => skew,
        Err(cause) => return Fault::SetUp { cause: cause.to_string() }.into(),
    };
    for difference in &breaks {
        run.note(index, case, Client, &format!("BREAKS {difference}"));
    }
    for difference in &notes {
        run.note(index, case, Client, &difference.to_string());
    }
    if breaks.is_empty() { Verdict::default() } else { Fault::IdlsDiffer(breaks).into() }
}
