//! Problems, as rows are stored and when a session is grouped afterwards.

use staple_store::{Session, Store};
use staple_timeline::{Direction, Event, Origin, ProblemState, Reducer, Replay};

use crate::fixture::{Place, message, record, reread, response};

on_both_databases!(a_problem_follows_its_calls, one_version_that_fails_any_call_is_not_fixed);

const WORKS: &str = r#""result":{"content":[]}"#;
const FAILS: &str = r#""error":{"code":-32603,"message":"No such column"}"#;

fn call(arguments: &str, answer: &str) -> [Event; 2] {
    let params = format!(r#"{{"name":"find","arguments":{arguments}}}"#);
    let request =
        message(Direction::ToServer, staple_protocol::request(1, "tools/call", Some(&params)));
    [request, response(1, answer)]
}

fn replay(run: &str, seq: u64, events: [Event; 2]) -> [Event; 2] {
    let replay = Some(Box::new(Replay { seq, ..Replay::default() }));
    events.map(|event| Event {
        origin: Origin::Replay,
        run: run.into(),
        replay: replay.clone(),
        ..event
    })
}

/// The state and the count of each problem, once the session's own count has been found to agree.
async fn standing(store: &Store, session: &Session) -> Vec<(ProblemState, u64)> {
    let session = store.grouped(reread(store, session).await).await.unwrap();
    let problems = store.problems(session.key, true, 0, 10).await.unwrap();
    let open = problems.iter().filter(|problem| problem.state().is_open()).count();
    assert_eq!(session.open_problems, open as u64);
    problems.iter().map(|problem| (problem.state(), problem.count)).collect()
}

async fn a_problem_follows_its_calls(place: &Place) {
    use ProblemState::*;
    let (store, session) = place.with_session().await;
    let mut reducer = Reducer::default();
    for (events, expected) in [
        (call(r#"{"a":1,"b":2}"#, FAILS), (Open, 1)),
        (call(r#"{"a":3}"#, FAILS), (Open, 2)),
        (replay("r1", 1, call(r#"{"a":1,"b":2}"#, FAILS)), (Open, 2)),
        (call(r#"{"a":4}"#, WORKS), (Open, 2)),
        (call(r#"{"b":2,"a":1}"#, WORKS), (Fixed, 2)),
        (replay("r2", 3, call(r#"{"a":3}"#, FAILS)), (Regressed, 2)),
        (call(r#"{"a":1,"b":2}"#, WORKS), (Regressed, 2)),
    ] {
        record(&store, &session, &mut reducer, &events).await;
        assert_eq!(standing(&store, &session).await, [expected]);
    }

    let row = store.attempt(session.key, 1, 0).await.unwrap().unwrap();
    store.expect(&session, &row, true).await.unwrap();
    assert_eq!(standing(&store, &session).await, [(Expected, 2)]);

    for as_if_never_grouped in
        ["DELETE FROM problems", "UPDATE sessions SET ungrouped_from = 0, open_problems = 0"]
    {
        place.tamper(as_if_never_grouped, as_if_never_grouped).await;
    }
    assert_eq!(standing(&store, &session).await, [(Expected, 2)]);
    store.expect(&session, &row, false).await.unwrap();
    assert_eq!(standing(&store, &session).await, [(Regressed, 2)]);
}

async fn one_version_that_fails_any_call_is_not_fixed(place: &Place) {
    let (store, session) = place.with_session().await;
    let mut reducer = Reducer::default();
    let [first, second] = [r#"{"a":1}"#, r#"{"a":2}"#];
    for events in [
        call(first, FAILS),
        call(second, FAILS),
        replay("save1", 1, call(first, WORKS)),
        replay("save1", 3, call(second, FAILS)),
        call(first, FAILS),
        replay("save2", 3, call(second, FAILS)),
        replay("save2", 1, call(first, WORKS)),
    ] {
        record(&store, &session, &mut reducer, &events).await;
    }
    assert_eq!(standing(&store, &session).await, [(ProblemState::Open, 3)]);
}
