//! The table of test.py: a row a case.

use crate::category::{Category, counted};
use console::{Style, style};
use thrift_cross_engine::text::printable;
use thrift_cross_results::CaseResult;

pub(crate) fn heading() -> String {
    style(columns("server-client:", "protocol:", "transport:", "result:")).bold().to_string()
}

pub(crate) fn row(case: &CaseResult) -> String {
    let result = match (case.passed, case.details.retries) {
        (true, 0) => "success".into(),
        (true, retries) => format!("flaky({})", counted(retries as usize, "retry", "retries")),
        (false, _) if case.details.timed_out => "failure(timeout)".into(),
        (false, _) => format!("failure({})", case.code),
    };
    let result = colour(Category::of(case)).apply_to(result).to_string();
    let [server, client, protocol, transport, socket] = case.id.values().map(safe);
    columns(&format!("{server}-{client}"), &protocol, &format!("{transport}-{socket}"), &result)
}

/// A long name pushes the next column along instead of being cut.
fn columns(pair: &str, protocol: &str, transport: &str, result: &str) -> String {
    format!("{pair:23} {protocol:17} {transport:24} {result}")
}

pub(crate) fn colour(category: Category) -> Style {
    match category {
        Category::New => Style::new().red().bold(),
        Category::Flaky | Category::Rerun => Style::new().yellow(),
        Category::Fixed => Style::new().cyan(),
        Category::Known => Style::new().dim(),
        Category::Passed => Style::new().green(),
    }
}

/// Text from a program or a file, in a form on which no terminal or parser acts.
pub(crate) fn safe(text: &str) -> String {
    printable(text.as_bytes())
}
