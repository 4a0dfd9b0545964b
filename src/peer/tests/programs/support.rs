//! Starts the programs, and talks to a server in raw bytes.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

/// `testVoid` with sequence number 1, and its reply, in the binary protocol.
pub const VOID_CALL: &[u8] = b"\x80\x01\x00\x01\0\0\0\x08testVoid\0\0\0\x01\0";
pub const VOID_REPLY: &[u8] = b"\x80\x01\x00\x02\0\0\0\x08testVoid\0\0\0\x01\0";

/// Only a broken test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Says so if `test` cannot be run in full.
pub fn has_ipv6(test: &str) -> bool {
    let has_it = TcpListener::bind("[::1]:0").is_ok();
    if !has_it {
        // Unlike `eprintln!`, this is not captured by the test harness.
        let line = format!("Left out of {test}: IPv6, which this machine lacks.\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    has_it
}

pub fn peer(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_thrift-cross-peer"));
    command.args(words.split_whitespace());
    command
}

#[derive(Debug)]
pub struct Ending {
    pub status: Option<i32>,
    /// Standard output, then standard error.
    pub output: String,
}

impl Ending {
    #[track_caller]
    pub fn expect(&self, status: i32, text: &str) {
        assert_eq!(self.status, Some(status), "{}", self.output);
        assert!(self.output.contains(text), "no {text:?} in:\n{}", self.output);
    }
}

pub fn run(words: &str) -> Ending {
    let done = peer(words).output().unwrap();
    let output = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
    Ending { status: done.status.code(), output }
}

pub struct Server {
    child: Child,
    stdout: BufReader<ChildStdout>,
    stderr: std::fs::File,
    /// 0 for a domain socket.
    pub port: u16,
}

impl Server {
    pub fn start(flags: &str) -> Self {
        let stderr = tempfile::tempfile().unwrap();
        let mut command = peer(&format!("server --port=0 {flags}"));
        command.stdout(Stdio::piped()).stderr(stderr.try_clone().unwrap());
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self { child, stdout, stderr, port: 0 };
        let mut line = String::new();
        server.stdout.read_line(&mut line).unwrap();
        assert!(line.starts_with("listening on "), "{flags}: {:?}", server.stop(libc::SIGKILL));
        server.port = line.trim().rsplit(':').next().unwrap().parse().unwrap_or(0);
        server
    }

    pub fn client(&self, flags: &str) -> Ending {
        run(&format!("client --port={} {flags}", self.port))
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Sends `bytes` on a new connection, and gives all that comes back.
    pub fn exchange(&self, bytes: &[u8]) -> Vec<u8> {
        let mut stream = self.connect();
        // A server that refuses the input may reset the connection at any point.
        let _ = stream.write_all(bytes);
        let _ = stream.shutdown(Shutdown::Write);
        let mut reply = Vec::new();
        let _ = stream.read_to_end(&mut reply);
        reply
    }

    /// A number from `/proc/PID/status`.
    pub fn measure(&self, key: &str) -> usize {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    /// Stops a one-thread server once it has printed all about its earlier connections.
    pub fn stop_when_idle(&mut self) -> Ending {
        self.exchange(b"");
        self.stop(libc::SIGHUP)
    }

    pub fn stop(&mut self, signal: i32) -> Ending {
        // SAFETY: `kill` takes no pointers, and the child is not yet reaped, so the id is its own.
        unsafe { libc::kill(self.child.id() as i32, signal) };
        let mut output = String::new();
        self.stdout.read_to_string(&mut output).unwrap();
        let status = self.child.wait().unwrap().code();
        self.stderr.rewind().unwrap();
        self.stderr.read_to_string(&mut output).unwrap();
        Ending { status, output }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn framed(payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes(), payload].concat()
}

pub fn posted(body: &[u8]) -> Vec<u8> {
    let head = format!("POST / HTTP/1.1\r\nHost: x\r\nContent-Length: {}\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

pub fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut compressed = Vec::new();
    let mut encoder = flate2::read::ZlibEncoder::new(bytes, flate2::Compression::fast());
    encoder.read_to_end(&mut compressed).unwrap();
    compressed
}

pub fn contains(bytes: &[u8], part: impl AsRef<[u8]>) -> bool {
    bytes.windows(part.as_ref().len()).any(|window| window == part.as_ref())
}
