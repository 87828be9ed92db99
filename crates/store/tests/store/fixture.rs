//! A store in a temporary folder, and calls to fill it with.

use std::path::Path;

use staple_store::{Config, Enrolment, Instance, Packer, Session, Store};
use staple_timeline::{Direction, Event, Folder};
use tempfile::TempDir;

pub fn config(home: &Path) -> Config {
    Config { home: home.into(), secret_key: None }
}

pub async fn enrol(store: &Store, target: &str, name: Option<&str>) -> Instance {
    let enrolment = Enrolment { definition: target.into(), name, suggested_name: "shop" };
    store.enrol(&enrolment).await.unwrap()
}

pub async fn fresh() -> (TempDir, Store, Session) {
    let home = tempfile::tempdir().unwrap();
    let store = Store::open(&config(home.path())).await.unwrap();
    let session = store.current_session(&enrol(&store, "target", None).await.id).await.unwrap();
    (home, store, session)
}

pub fn message(direction: Direction, body: String) -> Event {
    Event { direction, scope: Some("stdio:a".into()), body: body.into(), ..Event::default() }
}

pub fn request(id: u64) -> Event {
    message(Direction::ToServer, format!(r#"{{"id":{id},"method":"ping"}}"#))
}

pub fn response(id: u64, member: &str) -> Event {
    message(Direction::ToClient, format!(r#"{{"jsonrpc":"2.0","id":{id},{member}}}"#))
}

pub async fn record(store: &Store, session: &Session, folder: &mut Folder, events: &[Event]) {
    let blocks = Packer::default().pack(events).unwrap();
    let mut append = store.append(session.key).await.unwrap();
    (append.next_seq()..).zip(events).for_each(|(seq, event)| folder.push(seq, event));
    append.events(blocks).await.unwrap();
    append.attempts(folder.take_changes()).await.unwrap();
    append.commit().await.unwrap();
}

pub async fn reread(store: &Store, session: &Session) -> Session {
    store.session(&session.id).await.unwrap().unwrap()
}
