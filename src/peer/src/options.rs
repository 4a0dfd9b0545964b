//! The command line: the flags of Apache Thrift's test programs, and a few of the peer's own.

use crate::SetupError;
use crate::client::EDGES;
use crate::net::Address;
use crate::service::{Group, METHODS};
use crate::wire::{Encoding, Format, Limits};
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

/// The reference ThriftTest server and client
#[derive(Parser)]
#[command(name = "peer", version, args_override_self = true)]
pub struct Program {
    #[command(subcommand)]
    pub role: Role,
}

#[derive(Subcommand)]
pub enum Role {
    /// Serve ThriftTest until SIGHUP, SIGINT or SIGTERM
    Server(ServerOptions),
    /// Call every method of a ThriftTest server and check each reply
    #[command(after_help = "Exit status, as bits: 1 base types, 2 structs, 4 containers, \
                            8 exceptions, 64 bad usage or no connection.")]
    Client(ClientOptions),
}

#[derive(Args)]
pub struct ServerOptions {
    #[command(flatten)]
    pub common: CommonOptions,
    /// How connections share threads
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
        Limits {
            string: or_default(self.string_limit, Limits::WIDEST.string),
            container: or_default(self.container_limit, Limits::WIDEST.container),
        }
    }
}

#[derive(Args)]
pub struct ClientOptions {
    #[command(flatten)]
    pub common: CommonOptions,
    /// Times that each thread runs the checks
    #[arg(short = 'n', long, value_name = "N", default_value = "1")]
    pub testloops: NonZeroUsize,
    /// Threads, each with a connection of its own
    #[arg(short, long, value_name = "N", default_value = "1")]
    pub threads: NonZeroUsize,
    /// Give up when the server is silent for this long
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    pub timeout: NonZeroU32,
    /// The path to post to with --transport=http
    #[arg(long, value_name = "PATH", default_value = "/test")]
    pub http_path: hyper::Uri,
    /// Leave out these methods, groups (base-types, structs, containers, exceptions) or kinds of
    /// value (non-finite, negative-zero, subnormal, control-characters, non-bmp, large)
    #[arg(long, value_name = "NAME", value_delimiter = ',', hide_possible_values = true,
          value_parser = method_or_group_or(&EDGES))]
    pub skip: Vec<String>,
    /// Print each call, and not only the wrong ones
    #[arg(short, long)]
    pub verbose: bool,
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
    pub transport: Transport,
    /// How values are encoded; the multi ones are the first four with --multiplex
    #[arg(long, default_value = "binary")]
    protocol: Protocol,
    /// Compress what goes into the transport
    #[arg(long)]
    zlib: bool,
    /// Multiplex the services ThriftTest and SecondService
    #[arg(long)]
    multiplex: bool,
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

    pub fn is_multiplexed(&self) -> bool {
        use Protocol::{Multi, Multic, Multih, Multij};
        self.multiplex || matches!(self.protocol, Multi | Multic | Multij | Multih)
    }

    pub fn is_http(&self) -> bool {
        matches!(self.transport, Transport::Http | Transport::Evhttp)
    }

    pub fn is_framed(&self) -> bool {
        self.transport == Transport::Framed
    }

    pub fn format(&self) -> Format {
        let (encoding, header) = match self.protocol {
            Protocol::Binary | Protocol::Multi => (Encoding::Binary, false),
            Protocol::Compact | Protocol::Multic => (Encoding::Compact, false),
            Protocol::Json | Protocol::Multij => (Encoding::Json, false),
            Protocol::Header | Protocol::Multih => (Encoding::Binary, true),
        };
        // Apache's runner passes both flags for the one layer of compression.
        Format { encoding, header, zlib: self.zlib || self.transport == Transport::Zlib }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Transport {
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
    /// All connections on one thread; needs the framed or http transport
    Nonblocking,
}
