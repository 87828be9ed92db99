//! A server's output, its crashes and restarts, and the questions that its client leaves.

use crate::script::{check, event, fold};

const CALL: &str = r#"{"id":1,"method":"tools/call","params":{"name":"a"}}"#;

#[test]
fn output_never_joins_a_row_that_is_long_over() {
    check(
        "< @server stderr | Listening
         < @server stderr at=1 | on port 3000
         < @server stderr at=300 | \x1bc
         < @server stderr at=300 | TypeError: boom",
        &[
            "[1, 2] Ok: Your server wrote to stderr · Listening",
            "[4] Ok: Your server wrote to stderr · TypeError: boom",
        ],
    );
}

#[test]
fn a_crash_takes_the_call_that_it_cut_off_and_those_that_find_the_server_down() {
    check(
        &format!(
            "> #1 POST /mcp | {CALL}
             < #1 502 fault=connection_lost
             < @server exit code=1 | TypeError: boom
             > #2 POST /mcp at=60 | {CALL}
             < #2 502 fault=unreachable at=60"
        ),
        &[
            "[1, 2, 3] Failed: A client tried a · Your server exited with code 1 · server_exited",
            "[4, 5] Failed: A client tried a · Your server had crashed · server_exited",
        ],
    );
}

#[test]
fn what_a_restart_breaks_is_no_failure_until_the_server_has_answered_again() {
    let interrupted = "Cancelled: A client tried a · Staple restarted your server · restarted";
    check(
        &format!(
            r#"> #1 POST /mcp | {CALL}
               < @server exit code=restarted
               < #1 502 fault=connection_lost
               > #2 POST /mcp | {CALL}
               < #2 502 fault=unreachable
               > #3 POST /mcp | {CALL}
               < #3 200 | {{"id":1,"result":{{"content":[]}}}}
               > #4 POST /mcp | {CALL}
               < #4 502 fault=unreachable"#
        ),
        &[
            &format!("[1, 3] {interrupted}"),
            &format!("[4, 5] {interrupted}"),
            "[6, 7] Ok: A client tried a · It worked",
            "[8, 9] Failed: A client tried a · Your server could not be reached · server_unreachable",
        ],
    );
}

#[test]
fn a_question_ends_when_its_client_leaves_and_still_takes_a_late_answer() {
    let asked = r#"> #1 @mcp:s GET /mcp
                   < #1 @mcp:s 200 stream_start
                   < #1 @mcp:s | {"id":7,"method":"ping"}
                   < #1 @mcp:s end fault=client_closed"#;
    let stream = "[1, 2] Ok: GET /mcp · Your server opened a stream";
    check(asked, &[stream, "[3, 4] Cancelled: Your server called ping · A client never answered"]);
    check(
        &format!("{asked}\n> #2 @mcp:s POST /mcp | {}", r#"{"id":7,"result":{}}"#),
        &[stream, "[3, 4, 5] Ok: Your server called ping · A client answered"],
    );
}

#[test]
fn only_so_many_questions_wait_at_once() {
    let ping = |id| event(&format!(r#"< @s | {{"id":{id},"method":"ping"}}"#));
    let rows = fold(&(0..1_000).map(ping).collect::<Vec<_>>(), 100);
    assert_eq!(rows.iter().filter(|row| row.is_pending()).count(), 200);
}
