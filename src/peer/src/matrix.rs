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
        for (side, flags) in
            [("server", server_key_flags(keys)), ("client", client_key_flags(keys))]
        {
            let arguments = &mut target[side]["extra_args"];
            let given = arguments.as_array().cloned().unwrap_or_default();
            *arguments = given.into_iter().chain(flags.into_iter().map(Value::from)).collect();
        }
    }
    format!("{matrix:#}\n")
}

pub fn server_key_flags(keys: &Path) -> Vec<String> {
    vec![flag("cert", keys, "server.crt"), flag("key", keys, "server.key")]
}

pub fn client_key_flags(keys: &Path) -> Vec<String> {
    let mut flags = vec![flag("ca", keys, "CA.pem")];
    // Few servers ask for a client certificate, so a folder may well have none.
    if keys.join("client.crt").exists() {
        flags.extend([flag("cert", keys, "client.crt"), flag("key", keys, "client.key")]);
    }
    flags
}

fn flag(name: &str, keys: &Path, file: &str) -> String {
    format!("--{name}={}", keys.join(file).display())
}
