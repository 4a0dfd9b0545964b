//! `--test-filter`.

use std::cell::LazyCell;
use std::str::FromStr;
use thrift_cross_matrix::NameIndex;

/// A glob on the whole name. With a leading `-` it excludes.
#[derive(Clone, Debug)]
pub(super) struct Filter {
    pattern: glob::Pattern,
    excludes: bool,
}

impl FromStr for Filter {
    type Err = glob::PatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let excluded = text.strip_prefix('-');
        Ok(Self { pattern: excluded.unwrap_or(text).parse()?, excludes: excluded.is_some() })
    }
}

impl Filter {
    /// A pattern with only `*`, which matches at least the names that the glob does.
    fn widened(&self) -> String {
        let glob = self.pattern.as_str().replace("**/", "*").replace('?', "*");
        match glob.split_once('[').zip(glob.rsplit_once(']')) {
            Some(((before, _), (_, after))) => format!("{before}*{after}"),
            None => glob,
        }
    }
}

/// For each name, whether its case runs: no filter excludes it and, where some filters include,
/// one of those matches.
pub(super) fn kept(filters: &[Filter], names: &[String]) -> Vec<bool> {
    let (excluding, including): (Vec<_>, Vec<_>) = filters.iter().partition(|it| it.excludes);
    let mut is_kept = vec![including.is_empty(); names.len()];
    let index = LazyCell::new(|| NameIndex::new(names));
    for filter in including.into_iter().chain(excluding) {
        let keeps = !filter.excludes;
        index.matching(&filter.widened()).for_each(|at| {
            if is_kept[at] != keeps && filter.pattern.matches(&names[at]) {
                is_kept[at] = keeps;
            }
        });
    }
    is_kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_and_excludes_whole_names() {
        let kept = |filters: &[&str]| -> Vec<_> {
            let filters: Vec<_> = filters.iter().map(|text| text.parse().unwrap()).collect();
            let names = ["a-b_x", "a-c_x", "B-b_y"];
            let is_kept = kept(&filters, &names.map(String::from));
            names.into_iter().zip(is_kept).filter(|it| it.1).map(|it| it.0).collect()
        };
        assert_eq!(kept(&[]), ["a-b_x", "a-c_x", "B-b_y"]);
        assert_eq!(kept(&["a-?_x", "-*c*"]), ["a-b_x"]);
        assert_eq!(kept(&["-*_x"]), ["B-b_y"]);
        assert_eq!(kept(&["*c_x", "[A-Z]*"]), ["a-c_x", "B-b_y"]);
        assert_eq!(kept(&["-?-[!c]_[]y]", "**/[aB]-?_?"]), ["a-b_x", "a-c_x"]);
        assert!(kept(&["a-b", "b-*"]).is_empty());
    }
}
