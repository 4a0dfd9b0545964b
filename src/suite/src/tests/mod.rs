//! The Suite on the engine's fake platform, through real channels and sockets.

mod fixture;
mod listing;
mod output;
mod runs;
