//! Patterns of case names, in which `*` stands for any text.

pub(crate) const ANY: &str = "*";

/// Whether `pattern` matches the whole of `name`. Without a `*` it matches only itself.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once(ANY) else { return pattern == name };
    let (middle, end) = rest.rsplit_once(ANY).unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    let after = |text, piece| str::split_once(text, piece).map(|(_, after)| after);
    inner.and_then(|inner| middle.split(ANY).try_fold(inner, after)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_regular_expression_on_every_short_text() {
        let texts = |letters: &str| {
            let mut texts = vec![String::new()];
            for at in 0.. {
                let Some(text) = texts.get(at).filter(|it| it.len() < 5).cloned() else { break };
                texts.extend(letters.chars().map(|letter| format!("{text}{letter}")));
            }
            texts
        };
        for pattern in texts("ab*") {
            let regex = format!("^{}$", pattern.replace('*', ".*"));
            let regex = regex_lite::Regex::new(&regex).unwrap();
            for name in texts("ab") {
                assert_eq!(matches(&pattern, &name), regex.is_match(&name), "{pattern} {name}");
            }
        }
    }
}
