//! `results.json` as a format: what has been written must stay readable.

use std::fs;
use thrift_cross_matrix::Role;
use thrift_cross_results::{OutputFolder, RESULTS_FILE, ReadError, Results, replace_file};

const FORMAT_1: &str = include_str!("format_1.json");

fn read(text: &str) -> Result<Results, ReadError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(RESULTS_FILE), text).unwrap();
    Results::read(folder.path())
}

#[test]
fn version_1_is_read_and_written_unchanged() {
    let results = read(FORMAT_1).unwrap();
    let [flaky, known, unbuilt] = &results.judged[..] else { panic!("three results") };
    assert_eq!(flaky.id.name(), "cpp-py_binary_buffered-ip");
    assert_eq!((flaky.details.retries, flaky.details.attempts.len()), (1, 3));
    assert_eq!(flaky.details.commands, Some([0, 1]));
    assert!(known.as_expected() && unbuilt.is_unexpected_failure());
    assert_eq!(unbuilt.logs.path(&unbuilt.id, Role::Client), None);

    let folder = tempfile::tempdir().unwrap();
    OutputFolder::lock(folder.path()).unwrap().save(&results).unwrap();
    assert_eq!(fs::read_to_string(folder.path().join(RESULTS_FILE)).unwrap(), FORMAT_1);
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let saved = format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n"));
    assert_eq!(read(&saved).unwrap(), read(FORMAT_1).unwrap());
}

#[test]
fn upstreams_rows_imply_their_details() {
    let logs = r#"{"server": "log/a_server.log", "client": "log/a_client.log"}"#;
    let rows = ["true, true, 0", "true, false, 0", "false, true, 128", "false, false, null"]
        .map(|end| format!(r#"["a", "b", "binary", "http", "ip", {end}, {logs}]"#));
    let text = format!(r#"{{"duration": "3.5", "results": [{}]}}"#, rows.join(","));
    let results = read(&text).unwrap();
    let seen = results.judged.iter().map(|case| {
        (case.details.known_failure, case.as_expected(), case.details.timed_out, case.code)
    });
    let expected = [
        (false, true, false, 0),
        (true, false, false, 0),
        (true, true, true, 128),
        (false, false, false, 64),
    ];
    assert_eq!(seen.collect::<Vec<_>>(), expected);
    assert_eq!((results.seconds, results.partial), (3.5, false));
}

#[test]
fn a_bad_file_is_an_error_that_names_the_cause() {
    let extra_detail = FORMAT_1.replace("\"details\": [", "\"details\": [{},");
    let outside = FORMAT_1.replace("log/short_client.log", "log/../../secret");
    for (text, cause) in [
        (r#"{"results": "another shape", "format_version": 2}"#, "has format version 2"),
        (r#"{"format_version": 2, "results": []}"#, "use a newer one"),
        (&FORMAT_1[..300], "EOF while parsing"),
        ("{}", "missing field `results`"),
        (r#"{"results": [["a", "b"]]}"#, "a result of nine values"),
        (&extra_detail, "3 results but details for 4"),
        (&outside, "\"log/../../secret\" is not a file in log/"),
    ] {
        let message = read(text).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains(RESULTS_FILE), "{message}");
    }
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, "old").unwrap();
    let error = replace_file(&path, |out| {
        out.write_all(&[b'x'; 100_000])?;
        Err(std::io::ErrorKind::StorageFull.into())
    });
    assert!(error.unwrap_err().to_string().contains("no storage space"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

/// The folder is what a released version left of a `suite run --count 3` that was killed in its last round.
#[test]
fn what_a_killed_suite_has_stored_opens_whole() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/killed_suite");
    let results = Results::read(folder.as_ref()).unwrap();
    let codes: Vec<_> = results.judged.iter().map(|case| case.code).collect();
    assert_eq!(codes, [0, 8, 0, 8]);
    assert!(results.partial);
    let last = &results.judged[3];
    let log = last.logs.path(&last.id, Role::Client).unwrap();
    assert_eq!(log, "log/a-a_binary_http-ip~2_client.log");
    assert_eq!(last.details.commands, Some([2, 3]));
    assert_eq!(results.commands.len(), 4);
}
