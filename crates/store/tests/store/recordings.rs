//! Writing, reading and removing what is recorded.

use staple_store::{Filter, Position, random};
use staple_timeline::{Direction, Event, Outcome, Reducer, RowKind};

use crate::fixture::*;

on_both_databases!(
    events_come_back_byte_for_byte_across_blocks,
    the_feed_gives_a_row_again_when_it_changes,
    pages_go_both_ways_and_never_split_a_batch,
    trimming_takes_the_oldest_and_says_where,
    a_deleted_session_is_gone_and_its_instance_begins_another,
);

async fn events_come_back_byte_for_byte_across_blocks(place: &Place) {
    let (store, session) = place.with_session().await;
    let events: Vec<_> = [0, 10, 300_000, 100_000, 200_000, 1]
        .map(|size| Event { body: (0..size).map(|n| (n % 251) as u8).collect(), ..request(1) })
        .into();
    record(&store, &session, &mut Reducer::default(), &events).await;

    let mut all = Vec::new();
    while let block = store.events_after(session.key, all.len() as u64).await.unwrap()
        && !block.is_empty()
    {
        all.extend(block.into_iter().map(|(_, event)| event));
    }
    assert!(all == events);
    let some = store.events(session.key, &[2, 5, 6, 99]).await.unwrap();
    assert!(some == [2, 5, 6].map(|seq| (seq, events[seq as usize - 1].clone())));
}

async fn the_feed_gives_a_row_again_when_it_changes(place: &Place) {
    let (store, session) = place.with_session().await;
    let mut reducer = Reducer::default();
    let mut cursor = 0;
    for (events, expected) in [
        (vec![request(1), request(2)], vec![(1, Outcome::Pending), (2, Outcome::Pending)]),
        (
            vec![response(1, r#""error":{}"#), request(3)],
            vec![(1, Outcome::Failed), (4, Outcome::Pending)],
        ),
        (vec![], vec![]),
    ] {
        record(&store, &session, &mut reducer, &events).await;
        let changes = store.changes(&reread(&store, &session).await, cursor, 100).await.unwrap();
        let rows: Vec<_> = changes.attempts.iter().map(|row| (row.seq, row.outcome())).collect();
        assert_eq!(rows, expected);
        cursor = changes.cursor;
    }
    let session = reread(&store, &session).await;
    assert_eq!((session.events, session.attempts, session.problems), (4, 3, 1));
}

async fn pages_go_both_ways_and_never_split_a_batch(place: &Place) {
    let (store, session) = place.with_session().await;
    let batch = r#"[{"id":7,"method":"a"},{"id":8,"method":"b"},{"id":9,"method":"c"}]"#;
    let events = [
        request(1),
        message(Direction::ToServer, batch.into()),
        request(2),
        response(8, r#""error":{}"#),
    ];
    record(&store, &session, &mut Reducer::default(), &events).await;

    let session = reread(&store, &session).await;
    for (filter, position, expected, more) in [
        (Filter::Activity, Position::Before(u64::MAX), &[(2, 0), (2, 1), (2, 2), (3, 0)][..], true),
        (Filter::Activity, Position::Before(2), &[(1, 0)], false),
        (Filter::Everything, Position::After(0), &[(1, 0), (2, 0), (2, 1), (2, 2)], true),
        (Filter::Problems, Position::After(0), &[(2, 1)], false),
    ] {
        let page = store.page(&session, &filter.into(), position, 2).await.unwrap();
        let places: Vec<_> = page.attempts.iter().map(|row| (row.seq, row.part)).collect();
        assert_eq!((&places[..], page.next.is_some()), (expected, more));
    }
}

async fn trimming_takes_the_oldest_and_says_where(place: &Place) {
    let (store, session) = place.with_session().await;
    let mut reducer = Reducer::default();
    for id in 0..40 {
        let noise = format!(r#""error":"{}""#, random::text(100_000));
        record(&store, &session, &mut reducer, &[request(id), response(id, &noise)]).await;
    }
    store.trim(2 << 20).await.unwrap();

    let session = reread(&store, &session).await;
    let rows =
        store.page(&session, &Filter::Activity.into(), Position::After(0), 100).await.unwrap();
    let (marker, kept) = rows.attempts.split_first().unwrap();
    assert_eq!(marker.detail.kind, RowKind::Trimmed);
    assert!((5..35).contains(&kept.len()), "{} rows are left", kept.len());
    assert_eq!(kept.last().unwrap().seq, 79);
    let kept = kept.len() as u64;
    assert_eq!((session.events, session.attempts, session.problems), (2 * kept, kept + 1, kept));
    assert_eq!(store.events_after(session.key, 0).await.unwrap()[0].0, marker.seq + 1);
}

async fn a_deleted_session_is_gone_and_its_instance_begins_another(place: &Place) {
    let (store, session) = place.with_session().await;
    let mut reducer = Reducer::default();
    for id in 0..50 {
        record(&store, &session, &mut reducer, &[request(id)]).await;
    }
    store.delete_session(&session, &store.join().await.unwrap().id).await.unwrap();

    assert!(store.sessions().await.unwrap().is_empty());
    assert!(store.events_after(session.key, 0).await.unwrap().is_empty());
    assert!(store.attempt(session.key, 50, 0).await.unwrap().is_none());
    let next = store.current_session(&session.instance.unwrap()).await.unwrap();
    assert_ne!(next.key, session.key);
}
