//! Wrong usage ends with exit code 2 and one line that names the cause.

#![cfg(test)]

use std::process::Command;

#[test]
fn wrong_usage_is_told_in_one_line() {
    let home = tempfile::tempdir().unwrap();
    for (arguments, cause) in [
        ("up", "Name your server"),
        ("up shopp", "not a URL, a port or a server that Staple knows"),
        ("up 3000 -- server", "not both"),
        ("up localhost:3000/mcp --env A=1", "for a command"),
        ("up localhost:3000/mcp --header planted", "Write a header as"),
        ("up localhost:3000/mcp --agent-token=", "agent token is empty"),
        ("up -- no-such-command", "no command \"no-such-command\""),
        ("stdio", "after --"),
        ("log", "Nothing has been recorded"),
        ("show 12", "not an attempt id"),
        ("replay x7k2-12", "no session \"x7k2\""),
        ("import missing.jsonl", "missing.jsonl cannot be read"),
    ] {
        let mut staple = Command::new(env!("CARGO_BIN_EXE_staple"));
        let output =
            staple.args(arguments.split(' ')).env("STAPLE_HOME", home.path()).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            (output.status.code(), said.lines().count()),
            (Some(2), 1),
            "{arguments}: {said}"
        );
        assert!(said.contains(cause) && !said.contains("planted"), "{arguments}: {said}");
        assert!(output.stdout.is_empty());
    }
}
