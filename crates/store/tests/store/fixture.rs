//! A store in a new database, and calls to fill it with.

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use staple_store::{Config, Enrolment, Instance, Packer, Session, Store, random};
use staple_timeline::{Direction, Event, Reducer};
use tempfile::TempDir;

/// An empty data folder, and perhaps an empty PostgreSQL database.
pub struct Place {
    pub home: TempDir,
    pub url: Option<String>,
}

impl Place {
    pub async fn sqlite() -> Self {
        Self { home: tempfile::tempdir().unwrap(), url: None }
    }

    pub async fn postgres() -> Self {
        let server = std::env::var("STAPLE_TEST_POSTGRES")
            .expect("set STAPLE_TEST_POSTGRES, or run `scripts/test rust`");
        let name = format!("test_{}", random::text(12));
        let mut connection = PgConnection::connect(&server).await.unwrap();
        let create = AssertSqlSafe(format!("CREATE DATABASE {name}"));
        sqlx::raw_sql(create).execute(&mut connection).await.unwrap();
        let url = format!("{server}{}dbname={name}", if server.contains('?') { '&' } else { '?' });
        Self { url: Some(url), ..Self::sqlite().await }
    }

    pub fn config(&self) -> Config {
        Config {
            home: self.home.path().into(),
            database: self.url.clone().map(Into::into),
            secret_key: None,
        }
    }

    pub async fn open(&self) -> Store {
        Store::open(&self.config()).await.unwrap()
    }

    pub async fn with_session(&self) -> (Store, Session) {
        let store = self.open().await;
        let session = store.current_session(&enrol(&store, "target", None).await.id).await.unwrap();
        (store, session)
    }

    /// Runs a statement behind the store's back.
    pub async fn tamper(&self, on_sqlite: &'static str, on_postgres: &'static str) {
        match &self.url {
            Some(url) => {
                let mut connection = PgConnection::connect(url).await.unwrap();
                sqlx::raw_sql(on_postgres).execute(&mut connection).await.unwrap();
            }
            None => {
                let url = format!("sqlite://{}", self.home.path().join("staple.db").display());
                let mut connection = sqlx::SqliteConnection::connect(&url).await.unwrap();
                sqlx::raw_sql(on_sqlite).execute(&mut connection).await.unwrap();
            }
        }
    }
}

pub async fn enrol(store: &Store, target: &str, name: Option<&str>) -> Instance {
    let enrolment = Enrolment { definition: target.into(), name, suggested_name: "shop" };
    store.enrol(&enrolment).await.unwrap()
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

pub async fn record(store: &Store, session: &Session, reducer: &mut Reducer, events: &[Event]) {
    let blocks = Packer::default().pack(events).unwrap();
    let mut append = store.append(session.key).await.unwrap();
    (append.next_seq()..).zip(events).for_each(|(seq, event)| reducer.push(seq, event));
    append.events(blocks).await.unwrap();
    append.attempts(reducer.take_changes()).await.unwrap();
    append.commit().await.unwrap();
}

pub async fn reread(store: &Store, session: &Session) -> Session {
    store.session(&session.id).await.unwrap().unwrap()
}
