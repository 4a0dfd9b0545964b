//! The secret by which a listening agent knows its runner, and which no message may show.

pub const TOKEN_BYTES: usize = 16;

/// For a message that may quote one of these `arguments`. A token is known by its place after an
/// address's port, so that it is found behind a mistyped flag too.
pub fn without_tokens(text: &str, arguments: &[impl AsRef<str>]) -> String {
    let words: Vec<_> = arguments.iter().flat_map(|it| it.as_ref().split(['/', ' '])).collect();
    let ends_in_port =
        |word: &str| word.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let is_token = |word: &&str| word.bytes().all(|it| it.is_ascii_hexdigit());
    let after_ports = words.windows(2).filter(|pair| ends_in_port(pair[0])).map(|pair| pair[1]);
    let tokens = after_ports.filter_map(|word| word.get(..2 * TOKEN_BYTES)).filter(is_token);
    tokens.fold(text.into(), |text, token| text.replace(token, "TOKEN"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "00112233445566778899aabbccddeeff";

    #[test]
    fn a_token_is_masked_however_its_flag_was_typed() {
        for line in ["--agent 127.0.0.1:95/#", "--agnet=[::1]:95/#'", "--agent localhost:95 #"] {
            let line = line.replace('#', TOKEN);
            let arguments: Vec<_> = line.split(' ').collect();
            assert_eq!(without_tokens(&line, &arguments), line.replace(TOKEN, "TOKEN"));
        }
    }

    #[test]
    fn other_text_of_the_same_form_stays() {
        let path = "/cache/ffeeddccbbaa99887766554433221100/tests.json";
        let arguments = ["--config", path, "--agent", &format!("127.0.0.1:95/{TOKEN}")];
        assert_eq!(without_tokens(path, &arguments), path);
    }
}
