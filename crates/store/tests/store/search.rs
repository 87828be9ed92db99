//! Searching finds exactly the rows that a plain reading of every row would.

use staple_store::{Needle, Position, Query, Session, Store};
use staple_timeline::{Direction, Outcome, Reducer};

use crate::fixture::*;

on_both_databases!(a_row_is_found_by_any_of_its_payloads_however_far_apart,);

/// Every row that a query finds, gathered page by page.
async fn find(store: &Store, session: &Session, query: &Query, backwards: bool) -> Vec<u64> {
    let mut next = Some(if backwards { u64::MAX } else { 0 });
    let mut found = Vec::new();
    while let Some(seq) = next {
        let position = if backwards { Position::Before(seq) } else { Position::After(seq) };
        let page = store.page(session, query, position, 3).await.unwrap();
        found.extend(page.attempts.iter().map(|row| row.seq));
        next = page.next;
    }
    found.sort_unstable();
    found
}

async fn a_row_is_found_by_any_of_its_payloads_however_far_apart(place: &Place) {
    let (store, session) = place.with_session().await;
    let mut reducer = Reducer::default();
    let slow = r#"{"id":999,"method":"tools/call","params":{"name":"slow"}}"#;
    record(&store, &session, &mut reducer, &[message(Direction::ToServer, slow.into())]).await;
    for id in 0..60 {
        let member = match id % 10 {
            3 => r#""error":{"message":"No \"Caf\u00e9\" here"}"#,
            _ => r#""result":{}"#,
        };
        record(&store, &session, &mut reducer, &[request(id), response(id, member)]).await;
    }
    record(&store, &session, &mut reducer, &[response(999, r#""error":"the \"café\" is shut""#)])
        .await;
    let session = reread(&store, &session).await;

    let text = |text| Query { text: Needle::new(text), ..Query::default() };
    let errors: Vec<_> = (0..6).map(|tens| 8 + 20 * tens).collect();
    let all = [vec![1], errors.clone()].concat();
    for (query, expected) in [
        (text("\"CAFÉ\""), all.clone()),
        (text("is shut"), vec![1]),
        (text("nowhere"), vec![]),
        (Query { method: Some("ping".into()), ..text("café") }, errors),
        (Query { outcome: Some(Outcome::Failed), ..Query::default() }, all),
        (Query { tool: Some("slow".into()), ..Query::default() }, vec![1]),
    ] {
        assert_eq!(find(&store, &session, &query, true).await, expected);
        assert_eq!(find(&store, &session, &query, false).await, expected);
        let rows = store.changes(&session, 0, 1_000).await.unwrap().attempts;
        let (live, _) = store.partition(session.key, &query, rows).await.unwrap();
        assert_eq!(live.iter().map(|row| row.seq).collect::<Vec<_>>(), expected);
    }
}
