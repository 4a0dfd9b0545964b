//! A scratch folder with a `tests.json` of actors (see `tests/actor/actor.rs`), for tests on real
//! processes.

// Each test binary uses a part of this.
#![allow(dead_code)]

use serde_json::{Value, json};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const RUNNER: &str = env!("CARGO_BIN_EXE_thrift-cross");

pub static ACTOR: LazyLock<PathBuf> = LazyLock::new(|| compile_actor(&[]));

/// Compiled here because Cargo builds examples only for a whole `cargo test`.
pub fn compile_actor(flags: &[&str]) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    flags.hash(&mut hasher);
    [
        include_str!("../actor/actor.rs"),
        include_str!("../actor/linux.rs"),
        include_str!("../actor/slow.rs"),
        include_str!("../actor/sockets.rs"),
    ]
    .hash(&mut hasher);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{:x}", hasher.finish()));
    fs::create_dir_all(&folder).unwrap();
    let lock = fs::File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let actor = folder.join("actor");
    let unfinished = folder.join("unfinished");
    if !actor.exists() {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/actor/actor.rs");
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.args(["--edition=2024", "-O", "-Cpanic=abort", "-o"]).arg(&unfinished).arg(source);
        assert!(rustc.args(flags).status().unwrap().success());
        fs::rename(unfinished, &actor).unwrap();
    }
    actor
}

/// A side that takes these steps, separated by spaces.
pub fn side(steps: &str) -> Value {
    let command = [ACTOR.to_str().unwrap()].into_iter().chain(steps.split_whitespace());
    json!({ "command": command.collect::<Vec<_>>() })
}

/// A target on binary, buffered and ip, whose own case is `NAME-NAME_binary_buffered-ip`. Its limits
/// are long, so that a busy machine does not trip them.
pub fn target(name: &str, server_steps: &str, client_steps: &str) -> Value {
    json!({
        "name": name,
        "server": side(server_steps),
        "client": side(client_steps),
        "protocols": ["binary"],
        "transports": ["buffered"],
        "sockets": ["ip"],
        "delay": 60,
        "timeout": 60,
    })
}

/// `target` with the keys of `changes` replaced.
pub fn with(mut target: Value, changes: Value) -> Value {
    target.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    target
}

/// What a finished command left.
#[derive(Debug)]
pub struct Ran {
    /// `None` after death by a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("the runner prints only text");
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

pub struct Project {
    folder: TempDir,
}

impl Project {
    pub fn empty() -> Self {
        Self::named("project")
    }

    pub fn named(prefix: &str) -> Self {
        Self { folder: TempDir::with_prefix(prefix).unwrap() }
    }

    pub fn new(targets: impl IntoIterator<Item = Value>) -> Self {
        let project = Self::empty();
        project.write("tests.json", format!("{:#}", Value::from_iter(targets)));
        project
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// How many lines the actors have marked in a file.
    pub fn marks(&self, name: &str) -> usize {
        fs::read_to_string(self.path().join(name)).map_or(0, |text| text.lines().count())
    }

    /// `thrift-cross` in this folder, with its output piped.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(RUNNER);
        command.args(args).current_dir(self.path()).env_remove("THRIFT_CROSSTEST_CONCURRENCY");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// The living processes that stand in this folder or below it, a runner started here included.
    pub fn processes(&self) -> Vec<i32> {
        let folder = self.path().canonicalize().unwrap();
        let entries = fs::read_dir("/proc").unwrap().flatten();
        let inside = entries.filter(|entry| {
            fs::read_link(entry.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(&folder))
        });
        inside.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }
}

pub fn signal(pid: u32, signal: i32) {
    // SAFETY: this passes two integers.
    assert_eq!(unsafe { libc::kill(pid as i32, signal) }, 0);
}

/// Fails the test if `condition` does not come true within a minute.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "this never happened: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// For what this machine cannot run. The test harness would hide the words of `eprintln!`.
pub fn not_tested(what: &str) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "NOT TESTED: {what}");
}
