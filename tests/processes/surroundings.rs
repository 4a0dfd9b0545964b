//! What the runner inherits, and what is done to it.

use crate::support::{Ran, eventually, signal, target, with};
use crate::{both_ways, make_executable, protocols};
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
    both_ways(&[target("a", "serve", "call")], |trial| {
        let mut command = trial.command();
        // SAFETY: these calls may be made between fork and exec, and the set is filled before use.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_IGN);
                libc::signal(libc::SIGCHLD, libc::SIG_IGN);
                let mut all = MaybeUninit::uninit();
                libc::sigfillset(all.as_mut_ptr());
                libc::sigprocmask(libc::SIG_BLOCK, all.as_ptr(), std::ptr::null_mut());
                Ok(())
            })
        };
        trial.expect(command, 0, "");
    });
}

#[test]
fn a_program_stands_in_its_workdir_with_its_variables_and_no_other_descriptor() {
    let changes =
        json!({"client": {"command": ["../check"], "workdir": "sub dir", "env": {"A": "ä b"}}});
    both_ways(&[with(target("a", "serve", ""), changes)], |trial| {
        trial.project.write("sub dir/here", "");
        let check = "#!/bin/sh\ntest -e here -a \"$A$B\" = 'ä bc' -a ! -e /proc/self/fd/70\n";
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

#[test]
fn a_pause_longer_than_the_time_out_is_no_time_out() {
    // The client fills its pipe, so it cannot finish while the runner stands still.
    let client = "mark:up await:go:1 flood:1000000 call";
    both_ways(&[with(target("a", "serve", client), json!({"timeout": 3}))], |trial| {
        let runner = trial.command().process_group(0).spawn().unwrap();
        eventually("the client starts", || trial.project.marks("up") == 1);
        signal(runner.id().wrapping_neg(), libc::SIGSTOP);
        trial.project.write("go", "\n");
        std::thread::sleep(Duration::from_millis(3500));
        signal(runner.id().wrapping_neg(), libc::SIGCONT);
        trial.conclude(runner, 0, "");
        assert!(!trial.logs().contains("timed out"));
    });
}

#[test]
fn few_descriptors_only_slow_a_run_down() {
    let many = with(target("a", "serve", "call"), json!({"protocols": protocols(60)}));
    both_ways(&[many], |trial| {
        trial.expect(with_limit(trial.parallel(1000), libc::RLIMIT_NOFILE, 128), 0, "");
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
