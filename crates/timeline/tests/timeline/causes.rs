//! Stack traces, and which failures have the same cause.

use serde_json::json;
use staple_timeline::*;

use crate::script::{event, fold};

#[test]
fn a_trace_gives_its_error_and_the_users_own_frame() {
    for (output, error, frame) in [
        (
            "TypeError: x is not a function
    at parse (/shop/node_modules/zod/index.js:9:1)
    at async totalCents (file:///shop/my prices.ts:12:30)
    at file:///shop/tools.ts:3:1
    at process.processTicksAndRejections (node:internal/process/task_queues:105:5)",
            "TypeError: x is not a function",
            Some("/shop/my prices.ts:12 totalCents"),
        ),
        (
            "/shop/b.ts:1\nconst a = ;\n          ^\n
SyntaxError [ERR_INVALID_TYPESCRIPT_SYNTAX]: Expression expected
    at parseTypeScript (node:internal/modules/typescript:72:36)\n\nNode.js v24.16.0",
            "SyntaxError [ERR_INVALID_TYPESCRIPT_SYNTAX]: Expression expected",
            Some("/shop/b.ts:1 "),
        ),
        (
            "Error: Transform failed with 1 error:\n/shop/b.ts:1:10: ERROR: Unexpected \";\"
    at failureErrorWithLog (/shop/node_modules/esbuild/lib/main.js:1752:15)",
            "Unexpected \";\"",
            Some("/shop/b.ts:1 "),
        ),
        (
            "Traceback (most recent call last):
  File \"/shop/server.py\", line 30, in find
    return query(text)
  File \"/shop/server.py\", line 24, in query
    raise ValueError(\"Error: not this\")
  File \"/usr/lib/python3.11/sqlite3/x.py\", line 1, in run
sqlite3.OperationalError: no such column: titel\n
The above exception was the direct cause of the following exception:\n
Traceback (most recent call last):
  File \"/v/site-packages/mcp/server/tools/base.py\", line 247, in run
mcp.server.exceptions.UnexpectedToolError: Error executing tool find",
            "sqlite3.OperationalError: no such column: titel",
            Some("/shop/server.py:24 query"),
        ),
        (
            "│ /shop/server.py:17 in stats       │\n│ ❱ 17 │   raise Oops │\n╰───╯\nOops",
            "Oops",
            Some("/shop/server.py:17 stats"),
        ),
        (
            "thread 'main' panicked at src/main.rs:2:5:\nboom",
            "thread 'main' panicked",
            Some("src/main.rs:2 "),
        ),
        ("\x1b[31mRangeError: too far\x1b[39m", "RangeError: too far", None),
    ] {
        let trace = Trace::find(output).unwrap();
        let place = trace.frame.map(|Frame { file, line, function }| {
            format!("{file}:{line} {}", function.unwrap_or_default())
        });
        assert_eq!((trace.error.as_str(), place.as_deref()), (error, frame));
    }
    assert_eq!(Trace::find("INFO: 127.0.0.1:5000 - \"POST /mcp HTTP/1.1\" 200 OK"), None);
}

/// The cause of a tool call with this argument, which prints `output` and fails with `error`.
fn cause_of((value, error, output): (&str, &str, &str)) -> CauseId {
    let call = json!({ "name": "get", "arguments": { "key": value } });
    let result = json!({ "isError": true, "content": [{ "type": "text", "text": error }] });
    let mut lines = vec![format!(r#"> @s | {{"id":1,"method":"tools/call","params":{call}}}"#)];
    lines.extend(output.lines().map(|line| format!("< @s stderr | {line}")));
    lines.push(format!(r#"< @s | {{"id":1,"result":{result}}}"#));
    let events: Vec<_> = lines.iter().map(|line| event(line)).collect();
    Cause::of(&fold(&events, 1)[0]).unwrap().id
}

#[test]
fn what_varies_from_call_to_call_is_no_other_cause() {
    let masked = "Error executing tool get";
    for (one, other) in [
        (("", "No issue 7", ""), ("", "No issue 404", "")),
        (
            ("", "Took 1.5s at 2026-12-29T10:00:00Z", ""),
            ("", "Took 30ms at 2026-12-30T11:02:03.5Z", ""),
        ),
        (
            ("", "No 3f2b8c1e-aaaa-4bbb-8ccc-0123456789ab", ""),
            ("", "No 00000000-1111-4222-8333-fedcbafedcba", ""),
        ),
        (("", "GET https://a.test/x?y=1 failed", ""), ("", "GET http://b.test failed", "")),
        (("Oslo", "There is no city Oslo", ""), ("Bergen", "There is no city Bergen", "")),
        (("/a/b.txt", "open '/srv/a/b.txt'", ""), ("/c", "open '/srv/c'", "")),
        (("LA", "No city LA is LARGE", ""), ("New York", "No city New York is LARGE", "")),
        (("New York", "No city 'New York'", ""), ("Rio", "No city 'Rio'", "")),
        (("", "Broken\n    at f (/a.js:1:1)", ""), ("", "Broken\n    at f (/a.js:9:1)", "")),
        (("", "Broken", "TypeError: a\n    at f (/a.js:1:1)"), ("", "Broken", "")),
        (
            ("", masked, "  File \"/a.py\", line 1, in f\nKeyError: 'x'"),
            ("", masked, "  File \"/b/a.py\", line 8, in f\nKeyError: 'x'"),
        ),
    ] {
        assert_eq!(cause_of(one), cause_of(other), "{one:?}");
    }
}

#[test]
fn different_faults_stay_apart() {
    let masked = "Error executing tool get";
    for (one, other) in [
        (("", "Upstream returned 401", ""), ("", "Upstream returned 500", "")),
        (("", "401 Unauthorized", ""), ("", "403 Unauthorized", "")),
        (("", "reading 'address2'", ""), ("", "reading 'sha256'", "")),
        (("", "KeyError: 'price'", ""), ("", "KeyError: 'name'", "")),
        (
            ("timeout", "Error executing tool get: timeout", ""),
            ("full", "Error executing tool get: full", ""),
        ),
        (
            ("", "1 validation error for get\nprice\n  Field required", ""),
            ("", "1 validation error for get\nname\n  Field required", ""),
        ),
        (
            ("", masked, "  File \"/a.py\", line 1, in f\nKeyError: 'x'"),
            ("", masked, "  File \"/a.py\", line 1, in g\nKeyError: 'x'"),
        ),
    ] {
        assert_ne!(cause_of(one), cause_of(other), "{one:?}");
    }
}
