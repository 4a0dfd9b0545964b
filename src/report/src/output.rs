//! Writes a report in each of its forms.

use crate::category::Category;
use crate::report::Report;
use crate::rows::safe;
use crate::{junit, logs, page, summary};
use std::io::{self, Write};
use thrift_cross_results::{
    KNOWN_FAILURES_LOG, REPORT_PAGE, Results, UNEXPECTED_LOG, WriteError, remove_if_present,
    replace_file,
};

impl Report<'_> {
    /// The joined logs and the page, in `log/`. `other_failure` is a reason outside the results
    /// for which the run fails.
    pub fn write_files(&self, strict: bool, other_failure: Option<&str>) -> Result<(), WriteError> {
        for (file, category) in
            [(UNEXPECTED_LOG, Category::New), (KNOWN_FAILURES_LOG, Category::Known)]
        {
            let path = self.folder.join(file);
            match self.cases(category).next() {
                Some(_) => {
                    replace_file(&path, |out| logs::join(self.folder, self.cases(category), out))
                }
                None => remove_if_present(&path),
            }?;
        }
        let headline = page::Headline::new(self, strict, other_failure);
        replace_file(&self.folder.join(REPORT_PAGE), |out| page::write(self, headline, out))
    }

    pub fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        junit::write(self, out)
    }

    pub fn write_summary(&self, strict: bool, out: &mut dyn Write) -> io::Result<()> {
        summary::write(self, strict, out)
    }

    /// For a run that ended earlier: which run it was, and then its summary.
    pub fn write_saved_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        let Results { date, revision, platform, .. } = self.results;
        let facts = [date, revision, platform].into_iter().filter(|fact| !fact.is_empty());
        let facts: Vec<_> = facts.map(String::as_str).collect();
        let title = format!("The run in {} ({})", self.folder.display(), facts.join(", "));
        writeln!(out, "{}", safe(&title))?;
        summary::write(self, self.was_failed_by_strict(), out)
    }
}
