//! The reference peer as a program of its own.

fn main() -> std::process::ExitCode {
    thrift_cross_peer::main(std::env::args_os().skip(1))
}
