//! `--test-filter`.

use std::str::FromStr;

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

/// A case runs if no filter excludes it and, where some filters include, one of those matches.
pub(super) fn keeps(filters: &[Filter], name: &str) -> bool {
    let of_kind = |excludes| filters.iter().filter(move |filter| filter.excludes == excludes);
    let matches = |filter: &Filter| filter.pattern.matches(name);
    (of_kind(false).next().is_none() || of_kind(false).any(matches)) && !of_kind(true).any(matches)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_and_excludes_whole_names() {
        let kept = |filters: &[&str]| -> Vec<_> {
            let filters: Vec<_> = filters.iter().map(|text| text.parse().unwrap()).collect();
            ["a-b_x", "a-c_x", "B-b_y"].into_iter().filter(|name| keeps(&filters, name)).collect()
        };
        assert_eq!(kept(&[]), ["a-b_x", "a-c_x", "B-b_y"]);
        assert_eq!(kept(&["a-?_x", "-*c*"]), ["a-b_x"]);
        assert_eq!(kept(&["-*_x"]), ["B-b_y"]);
        assert_eq!(kept(&["*c_x", "[A-Z]*"]), ["a-c_x", "B-b_y"]);
        assert!(kept(&["a-b", "b-*"]).is_empty());
    }
}
