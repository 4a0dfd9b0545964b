//! The peer's own entry for a tests.json.

use serde_json::Value;
use std::path::Path;

/// The text of a tests.json that holds the one target `ref`.
///
/// `keys` is the absolute path of a folder laid out as Apache Thrift's `test/keys`. Without it the
/// peer uses its built-in TLS identity.
pub fn reference_matrix(keys: Option<&Path>) -> String {
    let mut matrix: Value = serde_json::from_str(include_str!("../tests.json"))
        .expect("the embedded tests.json is valid, as a test shows");
    let target = &mut matrix[0];
    if let Some(keys) = keys {
        let mut add = |side: &str, flag: &str, file: &str| {
            let arguments = &mut target[side]["extra_args"];
            let mut list = arguments.as_array().cloned().unwrap_or_default();
            list.push(format!("--{flag}={}", keys.join(file).display()).into());
            *arguments = list.into();
        };
        add("server", "cert", "server.crt");
        add("server", "key", "server.key");
        add("client", "ca", "CA.pem");
        // Few servers ask for a client certificate, so a folder may well have none.
        if keys.join("client.crt").exists() {
            add("client", "cert", "client.crt");
            add("client", "key", "client.key");
        }
    }
    format!("{matrix:#}\n")
}
