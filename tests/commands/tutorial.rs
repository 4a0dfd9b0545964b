//! Follows docs/tutorial.md, so that its output stays the real one.

use crate::support::{Project, RUNNER};
use std::path::Path;
use std::process::Command;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");
const LEFT_OUT: &str = "...";
const PROMPT: &str = "$ ";

/// The code blocks in this language.
fn blocks(language: &str) -> impl Iterator<Item = &str> {
    let fenced = TUTORIAL.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [LEFT_OUT, rest @ ..] => (0..=printed.len()).any(|skip| matches(rest, &printed[skip..])),
        [line, rest @ ..] => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

#[test]
fn each_command_prints_what_the_tutorial_shows() {
    let project = Project::empty();
    project.write("tests.json", blocks("json").next().unwrap());
    let folder = Path::new(RUNNER).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());

    let lines = Vec::from_iter(blocks("console").flat_map(str::lines));
    let steps = Vec::from_iter(lines.chunk_by(|_, next| !next.starts_with(PROMPT)));
    assert!(steps.len() > 10);
    let mut last_status = 0;
    for step in steps {
        let command = step[0].strip_prefix(PROMPT).unwrap();
        // The tutorial shows `$?`, which is that of the command before.
        let script = format!("exec 2>&1; (exit {last_status}); {command}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).current_dir(project.path()).env("PATH", &path);
        let output = shell.output().unwrap();
        last_status = output.status.code().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(matches(&step[1..], &Vec::from_iter(printed.lines())), "{command}\n{printed}");
    }
}
