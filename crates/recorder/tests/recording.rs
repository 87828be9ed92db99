//! From a run's buffer to stored rows, with no server and no binary.

#![cfg(test)]

use staple_cluster::{Cluster, Deployment};
use staple_edge::{Limits, Sink};
use staple_protocol::lines::Capped;
use staple_recorder::{Recorder, Recording, RunRows, SharedRedactor, Traffic};
use staple_store::{Config, Enrolment, InstanceId, Store};
use staple_timeline::{Delivered, Direction, Event, EventKind, Outcome};
use tempfile::TempDir;

struct Run {
    _home: TempDir,
    cluster: Cluster,
    instance: InstanceId,
    sink: Sink,
    rows: RunRows,
    recording: Recording,
}

async fn begin() -> Run {
    let home = tempfile::tempdir().unwrap();
    let config = Config { home: home.path().into(), database: None, secret_key: None };
    let cluster = Cluster::new(Store::open(&config).await.unwrap(), Deployment::laptop());
    let enrolment = Enrolment { definition: "shop".into(), name: None, suggested_name: "shop" };
    let instance = cluster.store.enrol(&enrolment).await.unwrap().id;
    let recorder = Recorder::new(cluster.clone(), Limits::default());
    let sink = recorder.new_run();
    let rows = RunRows::default();
    let traffic = Traffic::Errand(Some(rows.clone()));
    let recording = Recording::start(
        &recorder,
        instance.clone(),
        sink.clone(),
        SharedRedactor::default(),
        traffic,
    );
    Run { _home: home, cluster, instance, sink, rows, recording }
}

impl Run {
    fn ask(&self, exchange: u64) {
        let event = Event {
            exchange: Some(exchange),
            http_method: Some("POST".into()),
            path: Some("/mcp".into()),
            headers: [("authorization", "Bearer the-agents-own-token")].into_iter().collect(),
            ..self.sink.event(EventKind::Message, Direction::ToServer)
        };
        let body = staple_protocol::request(1, "tools/call", Some(r#"{"name":"pay"}"#));
        self.sink.record(event, Capped { bytes: body.into(), cut: false });
    }

    fn answer(&self, exchange: u64, result: &str, delivered: Option<&str>) {
        let reply = |result| staple_protocol::result_reply(1, result);
        let delivered =
            delivered.map(|result| Delivered { rule: "tool_filter".into(), body: reply(result) });
        let event = Event {
            exchange: Some(exchange),
            status: Some(200),
            delivered: delivered.map(Box::new),
            headers: [("content-type", "application/json")].into_iter().collect(),
            ..self.sink.event(EventKind::Message, Direction::ToClient)
        };
        self.sink.record(event, Capped { bytes: reply(result).into(), cut: false });
    }
}

#[tokio::test]
async fn a_caller_is_given_its_own_row_as_it_was_stored() {
    let run = begin().await;
    run.ask(1);
    run.ask(2);
    run.answer(2, r#"{"content":[],"isError":true}"#, None);
    run.answer(1, r#"{"content":[]}"#, None);

    let store = &run.cluster.store;
    for (exchange, outcome) in [(2, Outcome::Failed), (1, Outcome::Ok)] {
        let row = run.rows.take_settled(exchange).await.unwrap();
        let session = store.session(&row.session).await.unwrap().unwrap();
        assert_eq!(row.attempt.outcome(), outcome);
        assert_eq!(
            store.attempt(session.key, row.attempt.seq, 0).await.unwrap(),
            Some(row.attempt)
        );
    }
}

#[tokio::test]
async fn a_credential_is_stored_neither_as_said_nor_as_delivered() {
    let run = begin().await;
    let echo = r#"{"content":[{"type":"text","text":"the-agents-own-token"}]}"#;
    run.ask(1);
    run.answer(1, echo, Some(echo));
    run.recording.finish().await;

    let store = &run.cluster.store;
    let session = store.current_session(&run.instance).await.unwrap();
    let events = store.events(session.key, &[1, 2]).await.unwrap();
    let (_, answer) = &events[1];
    assert_eq!(events[0].1.headers.get("authorization"), Some("Bearer [redacted]"));
    for body in [&answer.delivered.as_ref().unwrap().body, str::from_utf8(&answer.body).unwrap()] {
        assert!(body.contains(r#""text":"[redacted]""#), "{body}");
    }
    let notes = &run.rows.all()[0].attempt.detail.notes;
    assert!(notes.iter().any(|note| note.code == "changed_by_rule"), "{notes:?}");
}

#[tokio::test]
async fn a_run_whose_session_is_deleted_goes_on_in_a_new_one() {
    let run = begin().await;
    let store = run.cluster.store.clone();
    run.ask(1);
    run.answer(1, r#"{"content":[]}"#, None);
    let first = run.rows.take_settled(1).await.unwrap().session;
    let session = store.session(&first).await.unwrap().unwrap();
    store.delete_session(&session, run.cluster.id().await.unwrap()).await.unwrap();

    run.ask(2);
    run.answer(2, r#"{"content":[]}"#, None);
    run.recording.finish().await;
    let next = store.current_session(&run.instance).await.unwrap();
    assert_ne!(next.id, first);
    assert_eq!((next.attempts, next.problems), (1, 0));
    assert_eq!(run.rows.all()[0].session, next.id);
}
