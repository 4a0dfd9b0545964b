//! The bindings as seen from the other end of a channel.

mod arbitrary;
mod connections;
mod definition;
mod harness;
mod vectors;
