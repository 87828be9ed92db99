//! Pairing holds however calls interleave, and whatever nonsense arrives.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use staple_timeline::{Event, Outcome};

use crate::script::{event, fold};

/// Ids that look alike, and would be taken for each other by a float or a loose comparison.
const IDS: [&str; 5] = ["1", "\"1\"", "0", "9007199254740992", "9007199254740993"];

/// The request and the response of call number `index`.
fn request_and_response(index: usize, transport: u8, id: &str, fails: bool) -> [Event; 2] {
    let (out, back) = match transport {
        0 => (format!("#{index} POST"), format!("#{index} 200")),
        1 => (format!("#{index} @mcp:s POST"), format!("#{index} @mcp:s 200")),
        // On stdio an id is unique within its process, and shared with every other process.
        _ => (format!("@stdio:{}", index / IDS.len()), format!("@stdio:{}", index / IDS.len())),
    };
    let id = if transport > 1 { IDS[index % IDS.len()] } else { id };
    [
        event(&format!(
            r#"> {out} | {{"id":{id},"method":"tools/call","params":{{"name":"{index}"}}}}"#
        )),
        event(&format!(r#"< {back} | {{"id":{id},"result":{{"content":[],"isError":{fails}}}}}"#)),
    ]
}

fn noise() -> impl Strategy<Value = Event> {
    let heads = vec![
        "> #1 POST",
        "> #2 @mcp:s POST",
        "> #2 GET /a last-event-id=e",
        "> #3 @mcp:s DELETE /a",
        "> @p",
        "< @p",
        "< #1 200",
        "< #2 @mcp:s 404",
        "< #3 @mcp:s 200",
        "< #1 id=e",
        "< #1 cut",
        "< #1 200 stream_start",
        "< #1 end",
        "< #2 end fault=client_closed",
        "< @p stderr",
        "< @p exit code=1",
        "< drop dropped=1",
        "< timeout at=9999",
    ];
    let bodies = vec![
        "",
        "junk",
        r#"{"id":1,"method":"initialize"}"#,
        r#"{"id":1,"method":"tools/call"}"#,
        r#"{"id":1,"result":{}}"#,
        r#"{"id":null,"error":{}}"#,
        r#"[{"id":1,"method":"a"},{"id":1,"result":{}}]"#,
        r#"{"id":1,"result":{"resultType":"input_required"}}"#,
        r#"{"id":1,"result":{"task":{"taskId":"t"}}}"#,
        r#"{"id":1,"method":"tasks/get","params":{"taskId":"t"}}"#,
        r#"{"method":"notifications/cancelled","params":{"requestId":1}}"#,
    ];
    (select(heads), select(bodies)).prop_map(|(head, body)| event(&format!("{head} | {body}")))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0x57a9_1e01),
        failure_persistence: None,
        ..ProptestConfig::with_cases(256)
    })]

    #[test]
    fn every_call_gets_its_own_answer(
        calls in vec((0..3_u8, select(&IDS[..]), any::<bool>(), any::<Index>(), any::<Index>()), 1..40),
        batch in 1..30_usize,
    ) {
        let mut timed = Vec::new();
        for (index, (transport, id, fails, start, wait)) in calls.iter().enumerate() {
            let [request, response] = request_and_response(index, *transport, id, *fails);
            let start = start.index(100);
            timed.extend([(start, index, request), (start + 1 + wait.index(100), index, response)]);
        }
        timed.sort_by_key(|(time, ..)| *time);
        let (owners, events): (Vec<_>, Vec<_>) = timed.into_iter().map(|(_, i, e)| (i, e)).unzip();

        let attempts = fold(&events, batch);
        prop_assert_eq!(attempts.len(), calls.len());
        for attempt in attempts {
            let index: usize = attempt.tool.as_ref().unwrap().parse().unwrap();
            let own: Vec<_> = (1..).zip(&owners).filter(|(_, i)| **i == index).map(|(s, _)| s).collect();
            prop_assert_eq!(attempt.events(), own);
            prop_assert_eq!(attempt.outcome(), if calls[index].2 { Outcome::Failed } else { Outcome::Ok });
        }
    }

    #[test]
    fn any_run_folds_the_same_in_any_batches_and_ends_with_nothing_pending(
        mut events in vec(noise(), 0..60),
        batch in 2..30_usize,
    ) {
        events.push(event("< run_end"));
        let attempts = fold(&events, 1);
        prop_assert!(attempts.iter().all(|attempt| !attempt.is_pending()));
        prop_assert_eq!(fold(&events, batch), attempts);
    }
}

#[test]
fn a_slow_call_outlasts_any_number_of_quick_ones() {
    let [request, response] = request_and_response(0, 0, "1", true);
    let mut events = vec![request];
    events.extend((1..2_000).flat_map(|index| request_and_response(index, 1, "1", false)));
    events.push(response);
    let attempts = fold(&events, 1_500);
    assert_eq!(attempts.len(), 2_000);
    assert_eq!(attempts[0].events(), [1, 4_000]);
    assert!(attempts[1..].iter().all(|attempt| attempt.outcome() == Outcome::Ok));
}

#[test]
fn a_long_batch_of_answers_has_few_rows_and_still_answers_its_call() {
    let answers: Vec<_> = (0..5_000)
        .rev()
        .map(|id| format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{}}}}"#))
        .collect();
    let events = [
        event(r#"> @p | {"id":0,"method":"a"}"#),
        event(&format!("< @p | [{}]", answers.join(","))),
    ];
    let attempts = fold(&events, 1);
    assert_eq!(attempts.len(), 1_002);
    assert_eq!(attempts[0].outcome(), Outcome::Ok);
    assert_eq!(attempts[1_001].detail.notes[0].code, "batch_too_long");
}

#[test]
fn a_task_outlasts_any_number_of_polls() {
    let mut events = vec![
        event(r#"> @p | {"id":0,"method":"tools/call","params":{"name":"a","task":{}}}"#),
        event(r#"< @p | {"id":0,"result":{"task":{"taskId":"t","status":"working"}}}"#),
    ];
    for id in 1..=2_500 {
        let status = if id < 2_500 { "working" } else { "completed" };
        let poll =
            format!(r#"> @p | {{"id":{id},"method":"tasks/get","params":{{"taskId":"t"}}}}"#);
        let answer = format!(r#"< @p | {{"id":{id},"result":{{"status":"{status}"}}}}"#);
        events.extend([event(&poll), event(&answer)]);
    }
    let outcomes: Vec<_> = fold(&events, 500).iter().map(|row| row.outcome()).collect();
    assert_eq!(outcomes, [Outcome::Ok]);
}

#[test]
fn only_the_newest_thousand_calls_wait_through_a_second_gap() {
    let waiting = |gaps| {
        let calls = (0..1_002).map(|id| event(&format!(r#"> @p | {{"id":{id},"method":"a"}}"#)));
        let gaps = std::iter::repeat_n(event("< drop dropped=1"), gaps);
        let attempts = fold(&calls.chain(gaps).collect::<Vec<_>>(), 500);
        attempts.iter().filter(|row| row.is_pending()).map(|row| row.seq).collect::<Vec<_>>()
    };
    assert_eq!(waiting(1), Vec::from_iter(1..=1_002));
    assert_eq!(waiting(2), Vec::from_iter(3..=1_002));
}
