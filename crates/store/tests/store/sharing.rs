//! Several nodes on one store, the catalog, and what is kept private.

use std::time::Duration;

use secrecy::ExposeSecret;
use staple_store::{Config, Error, Filter, InstanceEdit, Lease, Peer, Position, Store, slugify};
use staple_timeline::{Outcome, Reducer};

use crate::fixture::*;

on_both_databases!(
    nodes_that_start_together_share_one_session,
    what_a_node_holds_ends_with_it,
    a_target_finds_its_instance_again,
    secrets_are_in_no_file_and_open_only_with_their_key,
    a_newer_format_is_neither_opened_nor_written,
);

async fn nodes_that_start_together_share_one_session(place: &Place) {
    let nodes = (0..4).map(|_| {
        let config = place.config();
        tokio::spawn(async move {
            let store = Store::open(&config).await.unwrap();
            let session =
                store.current_session(&enrol(&store, "same", None).await.id).await.unwrap();
            let mut reducer = Reducer::default();
            for id in 0..20 {
                record(&store, &session, &mut reducer, &[request(id)]).await;
                record(&store, &session, &mut reducer, &[response(id, r#""result":{}"#)]).await;
            }
        })
    });
    for node in nodes.collect::<Vec<_>>() {
        node.await.unwrap();
    }

    let store = Store::open(&place.config()).await.unwrap();
    let [session] = &store.sessions().await.unwrap()[..] else { panic!("not one session") };
    let rows =
        store.page(session, &Filter::Activity.into(), Position::After(0), 500).await.unwrap();
    assert_eq!((session.last_seq, rows.attempts.len()), (160, 80));
    assert!(rows.attempts.iter().all(|attempt| attempt.outcome() == Outcome::Ok));
}

async fn what_a_node_holds_ends_with_it(place: &Place) {
    let (store, session) = place.with_session().await;
    let node = store.join().await.unwrap();
    let holder = Peer {
        node: node.id.clone(),
        api_url: "http://127.0.0.1:1".into(),
        token: "token".into(),
        is_relay: false,
    };
    store.advertise(&holder).await.unwrap();
    let lease = Lease {
        instance: session.instance.clone().unwrap(),
        holder,
        agent_url: None,
        needs_token: false,
        probing: None,
    };
    store.lease(&lease).await.unwrap();
    let mut append = store.append(session.key).await.unwrap();
    append.open_run(&"run".into(), &node.id).await.unwrap();
    append.commit().await.unwrap();
    let import = store.begin_import("half done", &node.id).await.unwrap();

    assert!(store.sweep().await.unwrap().is_empty());
    assert_eq!(store.leases().await.unwrap()[0].holder.token.expose_secret(), "token");
    assert_eq!(store.sessions().await.unwrap().len(), 1);

    let survivor = place.open().await;
    let _membership = survivor.join().await.unwrap();
    drop(node);
    // On PostgreSQL a death shows only once the heartbeat is old.
    let swept = async {
        loop {
            match survivor.sweep().await.unwrap().pop() {
                Some(open) => break open.run,
                None => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    };
    assert_eq!(tokio::time::timeout(Duration::from_secs(60), swept).await.unwrap().as_str(), "run");
    assert!(store.leases().await.unwrap().is_empty());
    assert!(matches!(store.publish(import.key, None).await, Err(Error::SessionGone)));
}

async fn a_target_finds_its_instance_again(place: &Place) {
    let (store, _) = place.with_session().await;
    let first = enrol(&store, "a", None).await;
    assert_eq!(first.slug, "shop-2");
    assert_eq!(enrol(&store, "a", None).await.id, first.id);

    let named = enrol(&store, "a", Some("My Shop")).await;
    assert_eq!((&named.id, &*named.slug), (&first.id, "my-shop"));
    assert_ne!(enrol(&store, "a", Some("staging")).await.id, first.id);
    assert_eq!(enrol(&store, "a", Some("My Shop")).await.id, first.id);
    assert_eq!(enrol(&store, "b", Some("My Shop")).await.slug, "my-shop-2");
}

#[test]
fn a_slug_is_never_an_address() {
    for (name, slug) in
        [("a.b:c", "a-b-c"), ("3000", "mcp-3000"), ("LocalHost", "mcp-localhost"), ("!", "server")]
    {
        assert_eq!(slugify(name), slug);
    }
}

async fn secrets_are_in_no_file_and_open_only_with_their_key(place: &Place) {
    let (store, _) = place.with_session().await;
    let instance = enrol(&store, "server --key planted-argument", None).await;
    let edit = InstanceEdit { credentials: Some("planted-header".into()), ..Default::default() };
    store.edit_instance(&instance.id, |_| Ok::<_, Error>(edit)).await.unwrap();
    let (_, token) = store.issue_token(None, None).await.unwrap();

    let read = store.instance(&instance.id).await.unwrap().unwrap();
    assert_eq!(read.credentials.unwrap().expose_secret(), "planted-header");
    assert!(store.bearer_of(&token).await.unwrap().is_some());
    assert!(store.bearer_of("guess").await.unwrap().is_none());
    store.close().await;
    for entry in std::fs::read_dir(place.home.path()).unwrap().map(Result::unwrap) {
        let bytes = std::fs::read(entry.path()).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("planted") && !text.contains(&token), "{entry:?}");
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&entry.metadata().unwrap()) & 0o77, 0);
    }

    let other = Config { secret_key: Some("another key".into()), ..place.config() };
    let read = Store::open(&other).await.unwrap().instance(&instance.id).await.unwrap().unwrap();
    assert!(read.server.definition.is_none() && read.credentials.is_none());
}

async fn a_newer_format_is_neither_opened_nor_written(place: &Place) {
    let (store, session) = place.with_session().await;
    place.tamper("PRAGMA user_version = 99", "UPDATE staple_format SET version = 99").await;
    assert!(matches!(store.append(session.key).await, Err(Error::Newer { found: 99, .. })));
    assert!(matches!(Store::open(&place.config()).await, Err(Error::Newer { .. })));
}
