//! What the runner inherits, and what is done to it.

use super::{both_ways, make_executable, protocols, through, with_mount};
use crate::support::{ACTOR, Ran, eventually, signal, target, with};
use serde_json::json;
use std::io::Read;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

fn with_limit(mut command: Command, resource: libc::__rlimit_resource_t, most: u64) -> Command {
    let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: `setrlimit` may be called between fork and exec, and only reads `limit`.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(resource, &limit);
            Ok(())
        })
    };
    command
}

#[test]
fn programs_get_default_signals_whatever_the_runner_inherited() {
    let script =
        r#"echo "clear: $(grep -cE '^Sig(Blk|Ign):.0*$' /proc/self/status)"; exec "$0" call "$@""#;
    let changes = json!({"client": {"command": ["sh", "-c", script, *ACTOR]}});
    both_ways(&[with(target("a", "serve", ""), changes)], |trial| {
        let mut command = trial.command();
        // SAFETY: these calls may be made between fork and exec, and the set is filled before use.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_IGN);
                libc::signal(libc::SIGCHLD, libc::SIG_IGN);
                libc::signal(libc::SIGRTMAX(), libc::SIG_IGN);
                let mut all = MaybeUninit::uninit();
                libc::sigfillset(all.as_mut_ptr());
                libc::sigprocmask(libc::SIG_BLOCK, all.as_ptr(), std::ptr::null_mut());
                Ok(())
            })
        };
        trial.expect(command, 0, "clear: 2");
    });
}

#[test]
fn a_program_stands_in_its_workdir_with_its_variables_and_no_other_descriptor() {
    let changes =
        json!({"client": {"command": ["../check"], "workdir": "sub dir", "env": {"A": "ä b"}}});
    both_ways(&[with(target("a", "serve", ""), changes)], |trial| {
        trial.project.write("sub dir/here", "");
        let check = "#!/bin/sh\ntest -e here -a \"$A$B\" = 'ä bc' -a ! -e /proc/self/fd/70 &&\n";
        let check = &format!("{check} exec '{}' call \"$@\"\n", ACTOR.display());
        make_executable(&trial.project, "check", check);
        let mut command = trial.command();
        command.env("A", "replaced").env("B", "c");
        // SAFETY: `dup2` may be called between fork and exec.
        unsafe {
            command.pre_exec(|| {
                libc::dup2(0, 70);
                Ok(())
            })
        };
        trial.expect(command, 0, "");
    });
}

fn is_stopped(pid: &i32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") T "))
}

#[test]
fn ctrl_z_stops_the_programs_and_the_clocks() {
    let paused = target("a", "daemon:hang serve", "mark:up await:go:1 call");
    both_ways(&[with(paused, json!({"timeout": 3}))], |trial| {
        let runner = trial.command().process_group(0).spawn().unwrap();
        eventually("the client starts", || trial.project.marks("up") == 1);
        signal(runner.id().wrapping_neg(), libc::SIGTSTP);
        eventually("all have stopped", || trial.project.processes().iter().all(is_stopped));
        std::thread::sleep(Duration::from_millis(3500));
        signal(runner.id().wrapping_neg(), libc::SIGCONT);
        trial.project.write("go", "\n");
        trial.conclude(runner, 0, "");
        assert!(!trial.logs().contains("rerun"), "{}", trial.logs());
    });
}

#[test]
fn a_freeze_longer_than_the_time_out_is_no_time_out() {
    let frozen = target("a", "serve", "sleep:500 mark:up await:go:1 sleep:300 call");
    both_ways(&[with(frozen, json!({"timeout": 3}))], |trial| {
        let runner = trial.command().spawn().unwrap();
        eventually("the client starts", || trial.project.marks("up") == 1);
        let all = trial.project.processes();
        all.iter().for_each(|&pid| signal(pid as u32, libc::SIGSTOP));
        trial.project.write("go", "\n");
        std::thread::sleep(Duration::from_millis(3500));
        all.iter().rev().for_each(|&pid| signal(pid as u32, libc::SIGCONT));
        trial.conclude(runner, 0, "while the runner stood still");
    });
}

#[test]
fn too_few_descriptors_are_refused_at_once_and_the_least_are_enough() {
    both_ways(
        &[with(target("a", "serve", "call"), json!({"protocols": protocols(60)}))],
        |trial| {
            for limit in [8, 12, 16, 18, 63] {
                let ran = Ran::from(
                    with_limit(trial.command(), libc::RLIMIT_NOFILE, limit).output().unwrap(),
                );
                assert!(ran.code == Some(1) && ran.stderr.contains("with `ulimit -n`"), "{ran:#?}");
            }
            trial.expect(with_limit(trial.parallel(1000), libc::RLIMIT_NOFILE, 70), 0, "");
        },
    );
}

#[test]
fn a_sandbox_without_pidfd_is_named() {
    let instruction = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let filter = [
        instruction(libc::BPF_LD | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_pidfd_open as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    both_ways(&[target("a", "serve", "call")], |trial| {
        let mut command = trial.command();
        // SAFETY: `prctl` may be called between fork and exec, and only reads the filter.
        unsafe {
            command.pre_exec(move || {
                let program = libc::sock_fprog { len: 4, filter: filter.as_ptr().cast_mut() };
                libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
                libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program);
                Ok(())
            })
        };
        let ran = Ran::from(command.output().unwrap());
        assert!(ran.code == Some(1) && ran.stderr.contains("cannot use pidfd_open"), "{ran:#?}");
    });
}

#[test]
fn a_server_that_hidepid_hides_is_no_stranger() {
    both_ways(&[target("a", "run:private+serve", "call")], |trial| {
        let no_insight = "exec setpriv --bounding-set -sys_ptrace --clear-groups --regid 1";
        let command = through(no_insight, &trial.command());
        if let Some(command) = with_mount("-t proc -o hidepid=2 proc /proc", &command) {
            trial.expect(command, 0, "");
        }
    });
}

#[test]
fn the_limit_on_processes_does_not_bind_root() {
    let together = target("a", "mark:s await:s:4 serve", "call");
    both_ways(&[with(together, json!({"protocols": protocols(4)}))], |trial| {
        if rustix::process::geteuid().is_root() {
            trial.expect(with_limit(trial.parallel(4), libc::RLIMIT_NPROC, 1), 0, "");
        }
    });
}

#[test]
fn a_flood_changes_no_verdict_and_is_cut_to_its_head_and_tail() {
    let client = r"out:first out:\x1b[2J\xff line:300000000 out: out:last call exit:2";
    both_ways(&[target("a", "errflood:1000000 serve", client)], |trial| {
        // Memory that is written to counts, so keeping the flood would fail.
        let command = with_limit(trial.command(), libc::RLIMIT_DATA, 100 << 20);
        let ran = trial.expect(command, 2, "left out");
        let logs = trial.logs();
        assert!(logs.len() < 20 << 20 && logs.contains("\nfirst\n") && logs.contains("\nlast\n"));
        assert!(logs.contains(r"\x1b[2J\xff") && !ran.stdout.contains('\u{1b}'));
    });
}

#[test]
fn a_reader_that_leaves_ends_the_run_quietly() {
    let many = with(target("a", "serve", "call"), json!({"protocols": protocols(400)}));
    both_ways(&[many], |trial| {
        let mut runner = trial.parallel(2).spawn().unwrap();
        runner.stdout.take().unwrap().read_exact(&mut [0; 500]).unwrap();
        let ran = Ran::from(runner.wait_with_output().unwrap());
        assert_eq!((&*ran.stderr, trial.project.processes()), ("", vec![]));
        assert_ne!(ran.code, Some(0));
    });
}

#[test]
fn a_full_output_folder_is_a_clear_error() {
    let many = with(target("a", "serve", "flood:9000 call"), json!({"protocols": protocols(5)}));
    both_ways(&[many], |trial| {
        let ran = with_limit(trial.command(), libc::RLIMIT_FSIZE, 8000).output().unwrap();
        let ran = Ran::from(ran);
        assert_eq!((ran.code, trial.project.processes()), (Some(1), vec![]), "{ran:#?}");
        assert!(ran.stderr.contains("_client.log") && !ran.stderr.contains("panic"), "{ran:#?}");
    });
}
