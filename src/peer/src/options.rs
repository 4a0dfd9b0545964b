//! The command line: the flags of Apache Thrift's test programs, and a few of the peer's own.

use crate::SetupError;
use crate::net::Address;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use thrift_cross_conformance::{Check, VALUE_KINDS};
use thrift_cross_wire::service::{Group, METHODS};
use thrift_cross_wire::{Limits, Stack};

/// The reference ThriftTest server and client
#[derive(Parser)]
// GN sets none of Cargo's variables, so its build of the peer has no `--version`.
#[command(name = "peer", version = option_env!("CARGO_PKG_VERSION"), args_override_self = true)]
pub struct Program {
    #[command(subcommand)]
    pub role: Role,
}

#[derive(Subcommand)]
pub enum Role {
    /// Serve ThriftTest until SIGHUP, SIGINT or SIGTERM
    Server(ServerOptions),
    /// Call every method of a ThriftTest server and judge each reply
    #[command(after_help = "Exit status, as bits: 1 base types, 2 structs, 4 containers, \
                            8 exceptions, 64 bad usage or no connection.")]
    Client(ClientOptions),
}

#[derive(Args)]
pub struct ServerOptions {
    #[command(flatten)]
    pub common: CommonOptions,
    /// How many connections and calls are served at a time
    #[arg(long, value_name = "TYPE", default_value = "simple")]
    pub server_type: ServerType,
    /// Threads of the thread-pool server
    #[arg(short = 'n', long, value_name = "N", default_value = "4")]
    pub workers: NonZeroUsize,
    /// Print each step in the processing of each call
    #[arg(long)]
    pub processor_events: bool,
    /// Print each call with its arguments
    #[arg(short, long)]
    pub verbose: bool,
    /// Refuse a string or binary of more bytes; 0 sets no limit
    #[arg(long, value_name = "N", default_value_t = 0)]
    string_limit: usize,
    /// Refuse a list, set or map of more elements; 0 sets no limit
    #[arg(long, value_name = "N", default_value_t = 0)]
    container_limit: usize,
    /// Answer these methods or groups (base-types, structs, containers, exceptions) wrongly, to
    /// see whether a client notices
    #[arg(long, value_name = "NAME", value_delimiter = ',', hide_possible_values = true,
          value_parser = method_or_group_or(&[]))]
    pub wrong_reply: Vec<String>,
    /// The --protocol that the client was given. A call without the header or the service's name
    /// that this protocol has is then reported as a failure, though still answered
    #[arg(long, value_name = "PROTOCOL")]
    pub client_protocol: Option<String>,
    /// Close a connection after the wrong reply of --check, to see whether the client then ends
    #[arg(long, requires = "check")]
    pub hang_up: bool,
    /// Print the built-in TLS certificate, for a client to trust, and exit
    #[arg(long)]
    pub print_cert: bool,
    /// Accepted for Apache's runner: the socket is always opened first and handed to the server
    #[arg(long, requires = "domain_socket")]
    emulate_socketactivation: bool,
}

impl ServerOptions {
    pub fn limits(&self) -> Limits {
        let or_default =
            |given, default: usize| if given == 0 { default } else { default.min(given) };
        let widest = Limits::default();
        Limits {
            string_bytes: or_default(self.string_limit, widest.string_bytes),
            container_elements: or_default(self.container_limit, widest.container_elements),
        }
    }
}

#[derive(Args)]
pub struct ClientOptions {
    #[command(flatten)]
    pub common: CommonOptions,
    /// Times that each thread makes the calls
    #[arg(short = 'n', long, value_name = "N", default_value = "1")]
    pub testloops: NonZeroUsize,
    /// Threads, each with a connection of its own
    #[arg(short, long, value_name = "N", default_value = "1")]
    pub threads: NonZeroUsize,
    /// Give up when the server is silent for this long
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    pub timeout: NonZeroU32,
    /// The path to post to with --transport=http
    #[arg(long, value_name = "PATH", default_value = "/test", value_parser = http_path)]
    pub http_path: String,
    /// Leave out these methods, groups (base-types, structs, containers, exceptions) or kinds of
    /// value (non-finite, negative-zero, subnormal, control-characters, non-bmp, large)
    #[arg(long, value_name = "NAME", value_delimiter = ',', hide_possible_values = true,
          value_parser = method_or_group_or(&VALUE_KINDS))]
    pub skip: Vec<String>,
    /// Print each call, and not only the wrong ones
    #[arg(short, long)]
    pub verbose: bool,
}

fn http_path(text: &str) -> Result<String, &'static str> {
    let is_plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
    is_plain.then(|| text.to_owned()).ok_or("expected ASCII with no spaces; write those as %20")
}

fn check_by_name() -> impl TypedValueParser<Value = &'static Check> {
    let names = PossibleValuesParser::new(Check::all().map(|check| check.name));
    names.try_map(|name| Check::named(&name).ok_or("no such check"))
}

fn method_or_group_or(others: &[&'static str]) -> PossibleValuesParser {
    let groups = Group::ALL.map(Group::name);
    let methods = METHODS.iter().map(|method| method.name);
    PossibleValuesParser::new(groups.into_iter().chain(others.iter().copied()).chain(methods))
}

#[derive(Args)]
pub struct CommonOptions {
    /// The name or address to listen on or connect to
    #[arg(long, default_value = "localhost")]
    pub host: String,
    /// The TCP port; a server given 0 takes a free one and prints it
    #[arg(long, default_value_t = 9090)]
    pub port: u16,
    /// Use this Unix domain socket instead of the host and port
    #[arg(long, value_name = "PATH")]
    domain_socket: Option<PathBuf>,
    /// The domain socket is a name in Linux's abstract namespace, not a file
    #[arg(long, requires = "domain_socket")]
    abstract_namespace: bool,
    /// How messages are delimited; evhttp is http, and zlib is buffered with --zlib
    #[arg(long, default_value = "buffered")]
    transport: Transport,
    /// How values are encoded; the multi ones are the first four with --multiplex
    #[arg(long, default_value = "binary")]
    protocol: Protocol,
    /// Compress what goes into the transport
    #[arg(long)]
    zlib: bool,
    /// Multiplex the services ThriftTest and SecondService
    #[arg(long)]
    multiplex: bool,
    /// Put the other side to this one conformance check
    #[arg(long, value_name = "NAME", hide_possible_values = true, value_parser = check_by_name())]
    check: Option<&'static Check>,
    #[command(flatten)]
    pub tls: TlsOptions,
    #[arg(long, hide = true, num_args = 0..)]
    named_pipe: Option<Vec<String>>,
    #[arg(long, hide = true, num_args = 0..)]
    pipe: Option<Vec<String>>,
    #[arg(long, hide = true, num_args = 0..)]
    anon_pipes: Option<Vec<String>>,
}

#[derive(Args)]
pub struct TlsOptions {
    /// Use TLS
    #[arg(long)]
    pub ssl: bool,
    /// This side's certificate chain [default: the built-in one]
    #[arg(long, value_name = "PEM", requires = "key")]
    pub cert: Option<PathBuf>,
    /// The private key of --cert
    #[arg(long, value_name = "PEM", requires = "cert")]
    pub key: Option<PathBuf>,
    /// Certificates to trust. A client's default is the built-in one; a server given this demands
    /// a client certificate
    #[arg(long, value_name = "PEM")]
    pub ca: Option<PathBuf>,
}

impl CommonOptions {
    pub fn refuse_windows_options(&self) -> Result<(), SetupError> {
        let given = [
            ("--named-pipe", self.named_pipe.is_some()),
            ("--pipe", self.pipe.is_some()),
            ("--anon-pipes", self.anon_pipes.is_some()),
            ("--transport=anonpipe", self.transport == Transport::Anonpipe),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((name, _)) => Err(SetupError::WindowsOnly(name)),
            None => Ok(()),
        }
    }

    pub fn address(&self) -> Address {
        match self.domain_socket.clone() {
            Some(name) if self.abstract_namespace => Address::Abstract(name.into()),
            Some(path) => Address::Domain(path),
            None => Address::Ip { host: self.host.clone(), port: self.port },
        }
    }

    pub fn stack(&self) -> Stack {
        use thrift_cross_wire::Encoding::{Binary, Compact, Json};
        use thrift_cross_wire::Transport::{Buffered, Framed, Http};
        let (encoding, header, multiplexed) = match self.protocol {
            Protocol::Binary => (Binary, false, self.multiplex),
            Protocol::Compact => (Compact, false, self.multiplex),
            Protocol::Json => (Json, false, self.multiplex),
            Protocol::Header => (Binary, true, self.multiplex),
            Protocol::Multi => (Binary, false, true),
            Protocol::Multic => (Compact, false, true),
            Protocol::Multij => (Json, false, true),
            Protocol::Multih => (Binary, true, true),
        };
        let transport = match self.transport {
            Transport::Framed => Framed,
            Transport::Http | Transport::Evhttp => Http,
            Transport::Buffered | Transport::Zlib | Transport::Anonpipe => Buffered,
        };
        // Apache's runner passes both flags for the one layer of compression.
        let zlib = self.zlib || self.transport == Transport::Zlib;
        Stack { multiplexed, encoding, header, zlib, transport }
    }

    /// Elsewhere than where it applies, a check would pass with nothing tested.
    pub fn check(&self) -> Result<Option<&'static Check>, SetupError> {
        match self.check {
            Some(check) if !check.applies_to(self.stack()) => Err(SetupError::CheckOfOtherLayers {
                name: check.name,
                protocols: check.protocols.join(", "),
                transports: check.transports.join(", "),
            }),
            check => Ok(check),
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Transport {
    Buffered,
    Framed,
    Http,
    Evhttp,
    Zlib,
    #[value(hide = true)]
    Anonpipe,
}

#[derive(Clone, Copy, ValueEnum)]
enum Protocol {
    Binary,
    Compact,
    Json,
    Header,
    Multi,
    Multic,
    Multij,
    Multih,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ServerType {
    /// One connection at a time
    Simple,
    /// As many connections at a time as --workers
    ThreadPool,
    /// A thread for each connection
    Threaded,
    /// Any number of connections, and one call at a time; needs the framed or http transport
    Nonblocking,
}
