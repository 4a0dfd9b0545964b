//! Thrift's several names for one protocol or transport.

/// Another implementation, and the name of what it puts on the wire.
const IMPLEMENTATIONS: [(&str, &str); 6] = [
    ("accel", "binary"),
    ("accelc", "compact"),
    ("multia", "multi"),
    ("multiac", "multic"),
    ("fastframed", "framed"),
    ("evhttp", "http"),
];

/// A multiplexed protocol, and the protocol that it wraps.
const MULTIPLEXED: [(&str, &str); 4] =
    [("multi", "binary"), ("multic", "compact"), ("multih", "header"), ("multij", "json")];

/// The usual name of a protocol or transport, such as `binary` for `accel`.
pub fn plain_name(name: &str) -> &str {
    IMPLEMENTATIONS.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, plain)| plain)
}

/// The protocol that a multiplexed one wraps. `None` for any other.
pub fn without_multiplexing(protocol: &str) -> Option<&'static str> {
    let plain = plain_name(protocol);
    MULTIPLEXED.iter().find(|(name, _)| *name == plain).map(|(_, wrapped)| *wrapped)
}
