//! Rows come from events alone: in an import, and again in a rebuild.

#![cfg(test)]

use std::io::Cursor;

use serde_json::{Value, json};
use staple_cluster::{Cluster, Deployment};
use staple_history::{Format, History, export, import, rebuild};
use staple_store::{Config, Mark, Store};
use staple_timeline::{Attempt, AttemptId, State};
use tempfile::TempDir;

/// Imports a call that worked and one that failed, and then `more` events. Returns the session's id.
async fn imported(origin: &str, more: &[Value]) -> (TempDir, History, String) {
    let message = |direction, body: String| json!({ "kind": "message", "direction": direction, "body": body });
    let call = |id| {
        message("to_server", staple_protocol::request(id, "tools/call", Some(r#"{"name":"pay"}"#)))
    };
    let answer = |id, result| message("to_client", staple_protocol::result_reply(id, result));
    let events = [
        call(1),
        answer(1, r#"{"content":[]}"#),
        call(2),
        answer(2, r#"{"content":[],"isError":true}"#),
    ];

    let mut file = json!({ "format": "staple", "version": 1 }).to_string();
    for (seq, mut event) in (1..).zip(events.into_iter().chain(more.iter().cloned())) {
        let common = json!({ "seq": seq, "time": "2026-01-01T00:00:00Z", "run": "run", "scope": "stdio", "offset_us": seq, "origin": origin });
        event.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        file += &format!("\n{event}");
    }
    let home = tempfile::tempdir().unwrap();
    let config = Config { home: home.path().into(), database: None, secret_key: None };
    let history =
        History::new(Cluster::new(Store::open(&config).await.unwrap(), Deployment::laptop()));
    let session = import(&history, "shop.jsonl", Cursor::new(file + "\n")).await.unwrap().id;
    (home, history, session)
}

#[tokio::test]
async fn a_rebuild_mends_old_judgement_and_keeps_ids_and_marks() {
    let (_home, history, id) = imported("agent", &[]).await;
    let session = history.stored_session(Some(&id)).await.unwrap();
    let rows = async || history.store.rows_begun_by(session.key, 0..=9).await.unwrap();
    let right = rows().await;
    let failed: AttemptId = format!("{id}-3").parse().unwrap();
    history.set_mark(&failed, Mark::Kept, true).await.unwrap();
    assert_eq!(rebuild(&history, &id).await.unwrap().changed, 0);

    // As an earlier Staple might have had it: the failure is green, and an answer is a row of its own.
    let mut misjudged = right[1].clone();
    misjudged.detail.state = State::Answered;
    let stray = Attempt { seq: 2, ..right[1].clone() };
    history.store.replace_rows(session.key, vec![stray, misjudged], &[]).await.unwrap();

    assert_eq!(rebuild(&history, &id).await.unwrap().changed, 2);
    assert_eq!(rows().await, right);
    assert_eq!(history.detail(&failed).await.unwrap().marks, [Mark::Kept]);
    let after = history.stored_session(Some(&id)).await.unwrap();
    assert_eq!((after.attempts, after.problems, after.updated_at), (2, 1, session.updated_at));
}

#[tokio::test]
async fn an_origin_a_kind_and_a_fault_of_a_later_staple_are_kept() {
    let fault = json!({ "code": "injected", "message": "On purpose." });
    let later = json!({ "kind": "widget_drawn", "direction": "to_client", "fault": fault });
    let (_home, history, id) = imported("eval", &[later]).await;
    let row = history.detail(&format!("{id}-1").parse().unwrap()).await.unwrap().attempt;
    assert_eq!(json!(row.origin), "eval");

    let mut exporting = export(&history, Some(&id), Format::Jsonl).await.unwrap();
    let mut file = Vec::new();
    while let Some(piece) = exporting.next_piece().await.unwrap() {
        file.extend(piece);
    }
    let lines = serde_json::Deserializer::from_slice(&file).into_iter::<Value>();
    let last = lines.map(Result::unwrap).find(|line| line["seq"] == 5).unwrap();
    assert_eq!(
        [&last["origin"], &last["kind"], &last["fault"]],
        [&json!("eval"), &json!("widget_drawn"), &fault]
    );
}
