//! A system that refuses the runner something is named, and is never taken for "not built".

use crate::cli_support::{assert_has, expect};
use crate::support::{Project, Ran, not_tested, target, with};
use serde_json::json;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;

/// Runs the command as in a container that answers this system call with EPERM.
fn refusing(call: libc::c_long, project: &Project, words: &[&str]) -> Ran {
    let instruction = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let filter = [
        instruction(libc::BPF_LD | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ, 1, call as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let mut command = project.command(words);
    // SAFETY: `prctl` may be called between fork and exec, and only reads the filter.
    unsafe {
        command.pre_exec(move || {
            let program = libc::sock_fprog { len: 4, filter: filter.as_ptr().cast_mut() };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            match libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        })
    };
    command.output().unwrap().into()
}

#[test]
fn a_system_call_that_is_refused_is_named() {
    for (call, name) in [(libc::SYS_faccessat2, "faccessat2"), (libc::SYS_clone3, "clone3")] {
        let project = Project::new([target("a", "serve", "call")]);
        for words in [&["run"][..], &["suite", "run"]] {
            let ran = refusing(call, &project, words);
            if ran.code == Some(0) {
                assert_has(&ran.stdout, "a-a");
                not_tested(&format!("a refusal of {name}, which this C library does not call"));
                continue;
            }
            assert_has(&ran.stderr, &format!("the sandbox must allow {name}"));
        }
    }
}

#[test]
fn a_refused_command_that_only_reads_leaves_the_results_usable() {
    let project = Project::new([target("a", "serve", "call")]);
    expect(&project, 0, "run");
    assert_eq!(refusing(libc::SYS_pidfd_open, &project, &["run", "-Pmerge"]).code, Some(1));
    expect(&project, 0, "run -P merge");
}

#[test]
fn a_path_that_cannot_be_looked_up_fails_its_cases() {
    for changes in [
        json!({"workdir": "loop"}),
        json!({"requires": ["loop"]}),
        json!({"server": {"command": ["./loop"]}}),
    ] {
        let other = with(target("b", "serve", "call"), changes);
        let project = Project::new([target("a", "serve", "call"), other]);
        symlink("loop", project.path().join("loop")).unwrap();
        let ran = expect(&project, 1, "run --no-diagnosis");
        assert_has(&ran.stdout, "loop: Too many levels of symbolic links");
    }
}
