//! The recorder, fed with events as the engine sends them.

use std::fs;
use std::path::Path;
use std::time::Duration;
use thrift_cross_engine::{
    Attempt, Command, Ending, Event, EventKind, ExitStatusIs, Fault, Outcome, Reason, Skip, Status,
    Stream, Verdict,
};
use thrift_cross_matrix::{Case, Definition, Matrix, PerRole, Role, Selection, Source};
use thrift_cross_results::{
    LogPolicy, Logs, OUTPUT_ENDS, OUTPUT_STARTS, OutputFolder, Recorder, Results, RunId, Saving,
    UNEXPECTED_LOG,
};

/// The cases `NAME-NAME_P_t-ip` for each P of `a`, `b` and `c`.
fn matrix(name: &str) -> Matrix {
    let text = format!(
        r#"[{{"name": "{name}", "protocols": ["a", "b", "c"], "transports": ["t"], "sockets": ["ip"],
             "server": {{"command": ["s"]}}, "client": {{"command": ["c"]}}}}]"#
    );
    let definition = Definition::new(".", "Linux", Source::new("tests.json", text));
    Matrix::new(&definition, &Selection::default()).unwrap()
}

fn recorder(folder: &Path, policy: LogPolicy) -> Recorder {
    Recorder::new(OutputFolder::lock(folder).unwrap(), Results::default(), policy).unwrap()
}

fn command(program: &str, port: usize) -> Command {
    let args = vec![format!("--port={port}")];
    Command {
        program: program.into(),
        args,
        workdir: "/w".into(),
        env: Default::default(),
        agent: None,
    }
}

/// One case in a run of its own.
struct Player<'a> {
    case: &'a Case,
    run: RunId,
    attempts: Vec<Attempt>,
}

impl<'a> Player<'a> {
    fn start(recorder: &mut Recorder, case: &'a Case) -> Self {
        let player = Self { case, run: recorder.start_run(1, None), attempts: Vec::new() };
        player.send(recorder, EventKind::CaseStarted);
        player
    }

    fn send(&self, recorder: &mut Recorder, kind: EventKind<'_>) {
        recorder.record(self.run, &Event { index: 0, case: self.case, kind });
        assert!(!recorder.has_failed());
    }

    fn reason(&self) -> Reason {
        if self.attempts.is_empty() { Reason::First } else { Reason::Retry }
    }

    fn print(&self, recorder: &mut Recorder, bytes: &[u8]) {
        let number = self.attempts.len() + 1;
        let role = Role::Client;
        self.send(recorder, EventKind::AttemptStarted { number, reason: self.reason() });
        self.send(recorder, EventKind::ProgramStarted { role, command: &command("c", number) });
        self.send(recorder, EventKind::Output { role, stream: Stream::Stdout, bytes });
    }

    fn exit(&mut self, recorder: &mut Recorder, status: i32) {
        let ending = Ending::Exited(status);
        let duration = Duration::from_millis(250);
        self.send(recorder, EventKind::ProgramEnded { role: Role::Client, ending, duration });
        let failed = Verdict::from(Fault::ClientFailed(ending, ExitStatusIs::FailedGroups));
        let verdict = if status == 0 { Verdict::default() } else { failed };
        let [server, client] = ["s", "c"].map(|program| command(program, self.attempts.len() + 1));
        let attempt = Attempt {
            reason: self.reason(),
            verdict,
            server,
            client,
            at_placeholder: PerRole { server: "s", client: "c" }.map(|it| command(it, 9090)),
            duration,
            strays: vec![],
            broken_should: None,
        };
        self.send(recorder, EventKind::AttemptFinished(&attempt));
        self.attempts.push(attempt);
    }

    fn finish(self, recorder: &mut Recorder) {
        let last = self.attempts.last().map(|last| Status::Judged(last.verdict.clone()));
        let status = last.unwrap_or(Status::Skipped(Skip::Disabled));
        let outcome = Outcome { status, attempts: self.attempts.clone() };
        self.send(recorder, EventKind::CaseFinished(&outcome));
        recorder.end_run(self.run);
    }
}

/// Without attempts the case is skipped.
fn play(recorder: &mut Recorder, case: &Case, attempts: &[(&[u8], i32)]) {
    let mut player = Player::start(recorder, case);
    for &(output, status) in attempts {
        player.print(recorder, output);
        player.exit(recorder, status);
    }
    player.finish(recorder);
}

fn client_log(folder: &Path, results: &Results, position: usize) -> String {
    let case = &results.judged[position];
    fs::read_to_string(folder.join(case.logs.path(&case.id, Role::Client).unwrap())).unwrap()
}

#[test]
fn every_attempt_is_in_the_log_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let matrix = matrix("x");
    let mut recorder = recorder(folder.path(), LogPolicy::All);
    play(&mut recorder, matrix.cases().next().unwrap(), &[(b"\x1b[2J\xff\0", 8), (b"fine\n", 0)]);
    let results = recorder.finish().results;
    let log = client_log(folder.path(), &results, 0);
    let undated: Vec<_> =
        log.lines().filter(|line| line.matches(':').count() != 2 || line.contains(": ")).collect();
    let attempt = |title, port, output, status, verdict| {
        format!(
            "=== Attempt {title} ===\nconfig:delay: 5\nconfig:timeout: 5\n\
             Executing: c --port={port}\nDirectory: /w\n{OUTPUT_STARTS}\n{output}\n{OUTPUT_ENDS}\n\
             Return code: {status} (the client exited {status})\nDuration: 0.250 s\nVerdict: {verdict}"
        )
    };
    let first =
        attempt("1: first attempt", 1, r"\x1b[2J\xff\x00", 8, "client exited 8: exceptions");
    let second = attempt("2: retry after a failure", 2, "fine", 0, "passed");
    assert_eq!(undated.join("\n"), format!("{first}\n\n{second}"));
    let case = &results.judged[0];
    assert_eq!((case.passed, case.details.retries, case.details.seconds), (true, 1, 0.5));
    assert_eq!(
        &*results.commands[case.details.commands.unwrap()[1] as usize],
        "cd /w && c --port=9090"
    );
}

#[test]
fn each_save_is_complete_and_knows_whether_cases_are_missing() {
    let folder = tempfile::tempdir().unwrap();
    let matrix = matrix("x");
    let mut recorder = recorder(folder.path(), LogPolicy::All).saving(Saving::EachRun);
    let saved = |recorder: &mut Recorder| {
        let read = Results::read(folder.path()).unwrap();
        assert_eq!(read, Results { seconds: read.seconds, ..recorder.results().clone() });
        (read.judged.len(), read.skipped.len(), read.interrupted.len(), read.partial)
    };
    play(&mut recorder, matrix.cases().next().unwrap(), &[(b"", 0)]);
    assert_eq!(saved(&mut recorder), (1, 0, 0, false));
    let hanging = Player::start(&mut recorder, matrix.cases().nth(1).unwrap());
    hanging.print(&mut recorder, b"so far");
    play(&mut recorder, matrix.cases().nth(2).unwrap(), &[]);
    play(&mut recorder, matrix.cases().next().unwrap(), &[(b"", 1)]);
    assert_eq!(saved(&mut recorder), (2, 1, 0, true));
    recorder.end_run(hanging.run);
    assert_eq!(saved(&mut recorder), (2, 1, 1, true));
    let log = fs::read_to_string(folder.path().join("log/x-x_b_t-ip_client.log")).unwrap();
    assert!(log.ends_with(&format!("so far\n{OUTPUT_ENDS}\nVerdict: the run was interrupted\n")));
}

#[test]
fn large_results_are_written_whole_only_as_they_double_and_still_read_whole() {
    let folder = tempfile::tempdir().unwrap();
    let matrix = matrix("x");
    let policy = LogPolicy::Failures { total_bytes: 0 };
    let mut recorder = recorder(folder.path(), policy).saving(Saving::EachRun).offering(3);
    let alone = || Results::read_file(&folder.path().join("results.json")).unwrap();
    let cases: Vec<_> = matrix.cases().collect();
    for (number, in_file) in
        (1..=1100).map(|number| (number, if number < 1002 { 501 } else { 1002 }))
    {
        let attempts: &[(&[u8], i32)] = &[(b"", 1), (b"", 0)];
        play(&mut recorder, cases[number % 2], &attempts[..number % 3]);
        if [501, 800, 1002, 1100].contains(&number) {
            assert_eq!((alone().case_count(), alone().partial), (in_file, true));
            let read = Results::read(folder.path()).unwrap();
            assert_eq!(read, Results { seconds: read.seconds, ..recorder.results().clone() });
        }
    }
    // With its last case, a run is known to be over.
    play(&mut recorder, cases[2], &[]);
    assert_eq!((alone().case_count(), alone().partial), (1101, false));
    assert!(!folder.path().join("log/later_results.json").exists());
    play(&mut recorder, cases[2], &[]);
    play(&mut recorder, cases[2], &[]);
    assert_eq!(alone().case_count(), 1102, "a second round is appended too");
}

#[test]
fn results_that_a_kill_has_cut_short_read_as_partial_and_no_case_counts_twice() {
    let folder = tempfile::tempdir().unwrap();
    let matrix = matrix("x");
    let policy = LogPolicy::Failures { total_bytes: 0 };
    let mut recorder = recorder(folder.path(), policy).saving(Saving::EachRun);
    let case = matrix.cases().next().unwrap();
    let later = folder.path().join("log/later_results.json");
    let read = || Results::read(folder.path()).map(|it| (it.case_count(), it.partial)).unwrap();
    (0..510).for_each(|_| play(&mut recorder, case, &[]));
    assert_eq!(read(), (510, false));

    let appended = fs::read(&later).unwrap();
    fs::write(&later, &appended[..appended.len() - 9]).unwrap();
    assert_eq!(read(), (509, true));
    fs::write(&later, &appended).unwrap();

    let within_a_run = Player::start(&mut recorder, case);
    assert_eq!(read(), (510, true));
    within_a_run.finish(&mut recorder);

    (511..1002).for_each(|_| play(&mut recorder, case, &[]));
    fs::write(&later, &appended).unwrap();
    assert_eq!(read(), (1002, true), "as if the old file had not been removed yet");
    fs::write(folder.path().join("results.json"), r#"{"results": []}"#).unwrap();
    assert_eq!(read(), (0, false), "test.py leaves it in place");
}

#[test]
fn one_case_in_two_runs_at_once_has_two_logs_even_with_a_long_name() {
    for name in ["x".into(), "\u{e9}".repeat(120)] {
        let folder = tempfile::tempdir().unwrap();
        let matrix = matrix(&name);
        let mut recorder = recorder(folder.path(), LogPolicy::All);
        let mut slow = Player::start(&mut recorder, matrix.cases().next().unwrap());
        slow.print(&mut recorder, b"slow");
        play(&mut recorder, matrix.cases().next().unwrap(), &[(b"quick", 0)]);
        play(&mut recorder, matrix.cases().nth(1).unwrap(), &[(b"other", 0)]);
        slow.exit(&mut recorder, 0);
        slow.finish(&mut recorder);
        for (position, output) in ["\nquick\n", "\nother\n", "\nslow\n"].into_iter().enumerate() {
            assert!(client_log(folder.path(), recorder.results(), position).contains(output));
        }
    }
}

#[test]
fn nothing_of_an_earlier_run_passes_for_this_one() {
    let folder = tempfile::tempdir().unwrap();
    let matrix = matrix("x");
    let mut earlier = recorder(folder.path(), LogPolicy::All);
    matrix.cases().for_each(|case| play(&mut earlier, case, &[(&b"old\n".repeat(500), 1)]));
    fs::write(folder.path().join(UNEXPECTED_LOG), "old").unwrap();
    drop(earlier);

    let mut recorder = recorder(folder.path(), LogPolicy::All);
    play(&mut recorder, matrix.cases().next().unwrap(), &[(b"new", 0)]);
    play(&mut recorder, matrix.cases().nth(1).unwrap(), &[]);
    assert!(client_log(folder.path(), recorder.results(), 0).ends_with("Verdict: passed\n"));
    assert!(!folder.path().join("log/x-x_b_t-ip_client.log").exists());
    assert!(!folder.path().join(UNEXPECTED_LOG).exists());
}

#[test]
fn a_capped_folder_keeps_failures_while_they_fit() {
    let folder = tempfile::tempdir().unwrap();
    let matrix = matrix("x");
    let mut recorder = recorder(folder.path(), LogPolicy::Failures { total_bytes: 6000 });
    for (case, status) in matrix.cases().zip([0, 1, 1]) {
        play(&mut recorder, case, &[(&[b'x'; 4000], status)]);
    }
    let logs: Vec<_> = recorder.finish().results.judged.into_iter().map(|case| case.logs).collect();
    assert_eq!(logs, [Logs::NotKept, Logs::Named, Logs::NotKept]);
    let files = fs::read_dir(folder.path().join("log")).unwrap().map(|file| file.unwrap().path());
    assert_eq!(files.filter(|file| file.extension().is_some()).count(), 2);
}

#[test]
fn the_last_verdicts_are_saved_whole_before_a_diagnosis_and_again_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let matrix = matrix("x");
    let cases: Vec<_> = matrix.cases().collect();
    let policy = LogPolicy::Failures { total_bytes: 0 };
    let mut recorder = recorder(folder.path(), policy).saving(Saving::EachRun).offering(2);
    let alone = || Results::read_file(&folder.path().join("results.json")).unwrap();
    (0..510).for_each(|_| play(&mut recorder, cases[0], &[]));

    let last = Player::start(&mut recorder, cases[1]);
    let outcome = Outcome { status: Status::Judged(Verdict::default()), attempts: Vec::new() };
    last.send(&mut recorder, EventKind::CaseFinished(&outcome));
    recorder.save();
    assert_eq!((alone().case_count(), alone().partial), (511, false));
    recorder.end_run(last.run);
    assert_eq!((alone().case_count(), alone().partial), (511, false));
}
