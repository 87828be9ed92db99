//! Sessions: making, finding and deleting recordings.

use jiff::Timestamp;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection, SqliteExecutor};
use staple_timeline::SessionId;

use crate::{Error, InstanceId, NodeId, OWNER, Result, Store, now_us, random, rows};

const ID_LETTERS: usize = 4;

/// A session's number inside the store, which keeps the rows that refer to it small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SessionKey(pub(crate) i64);

/// A session as it stood when it was read.
#[derive(Clone, Debug)]
pub struct Session {
    pub key: SessionKey,
    pub id: SessionId,
    pub name: String,
    /// An imported session has none.
    pub instance: Option<InstanceId>,
    pub imported: bool,
    pub first_seq: u64,
    pub last_seq: u64,
    pub events: u64,
    pub attempts: u64,
    pub problems: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Store {
    /// Every session, the one last written or imported first.
    pub async fn sessions(&self) -> Result<Vec<Session>> {
        let sql = "SELECT * FROM sessions WHERE hidden_by IS NULL ORDER BY updated_at_us DESC";
        sqlx::query(sql).fetch_all(&self.readers).await?.iter().map(session).collect()
    }

    pub async fn session(&self, id: &SessionId) -> Result<Option<Session>> {
        let query = sqlx::query("SELECT * FROM sessions WHERE id = $1 AND hidden_by IS NULL");
        query
            .bind(id.as_str())
            .fetch_optional(&self.readers)
            .await?
            .as_ref()
            .map(session)
            .transpose()
    }

    /// The session that an instance records into, which is begun here if it has none.
    pub async fn current_session(&self, instance: &InstanceId) -> Result<Session> {
        match current(&self.readers, instance).await? {
            Some(session) => Ok(session),
            None => self.begin_session(instance, true).await,
        }
    }

    /// Begins a session that the instance records into from now on.
    pub async fn new_session(&self, instance: &InstanceId) -> Result<Session> {
        self.begin_session(instance, false).await
    }

    async fn begin_session(&self, instance: &InstanceId, if_none: bool) -> Result<Session> {
        let mut write = self.write().await?;
        if if_none && let Some(session) = current(&mut *write, instance).await? {
            return Ok(session);
        }
        let name = sqlx::query_scalar(
            "SELECT coalesce(name, given_name, slug) FROM instances WHERE id = $1",
        );
        let name: String = name.bind(instance.as_str()).fetch_one(&mut *write).await?;
        let session = insert(&mut write, &name, Some(instance), None).await?;
        sqlx::query("UPDATE instances SET session_key = $2 WHERE id = $1")
            .bind(instance.as_str())
            .bind(session.key.0)
            .execute(&mut *write)
            .await?;
        write.commit().await?;
        Ok(session)
    }

    /// Begins a session that nobody sees until it is published. If its node dies first, it goes.
    pub async fn begin_import(&self, name: &str, node: &NodeId) -> Result<Session> {
        let mut write = self.write().await?;
        let session = insert(&mut write, name, None, Some(node)).await?;
        write.commit().await?;
        Ok(session)
    }

    pub async fn publish(&self, session: SessionKey) -> Result<Session> {
        let mut write = self.write().await?;
        sqlx::query("UPDATE sessions SET hidden_by = NULL, updated_at_us = $2 WHERE key = $1")
            .bind(session.0)
            .bind(now_us())
            .execute(&mut *write)
            .await?;
        let published = by_key(&mut *write, session).await?;
        write.commit().await?;
        published.ok_or(Error::SessionGone)
    }

    pub async fn rename_session(&self, session: SessionKey, name: &str) -> Result<()> {
        self.execute(
            sqlx::query("UPDATE sessions SET name = $2 WHERE key = $1").bind(session.0).bind(name),
        )
        .await
    }

    /// Hides a session at once, and then removes it a slice at a time, so that writers go on.
    pub async fn delete_session(&self, session: SessionKey, node: &NodeId) -> Result<()> {
        let mut write = self.write().await?;
        let hide = sqlx::query("UPDATE sessions SET hidden_by = $2 WHERE key = $1");
        hide.bind(session.0).bind(node.as_str()).execute(&mut *write).await?;
        let detach = sqlx::query("UPDATE instances SET session_key = NULL WHERE session_key = $1");
        detach.bind(session.0).execute(&mut *write).await?;
        write.commit().await?;
        self.remove_session(session).await
    }
}

pub async fn by_key(database: impl SqliteExecutor<'_>, key: SessionKey) -> Result<Option<Session>> {
    let query = sqlx::query("SELECT * FROM sessions WHERE key = $1").bind(key.0);
    query.fetch_optional(database).await?.as_ref().map(session).transpose()
}

async fn current(database: impl SqliteExecutor<'_>, of: &InstanceId) -> Result<Option<Session>> {
    let sql =
        "SELECT * FROM sessions WHERE key = (SELECT session_key FROM instances WHERE id = $1)";
    let row = sqlx::query(sql).bind(of.as_str()).fetch_optional(database).await?;
    row.as_ref().map(session).transpose()
}

async fn insert(
    database: &mut SqliteConnection,
    name: &str,
    instance: Option<&InstanceId>,
    importer: Option<&NodeId>,
) -> Result<Session> {
    let sql = "INSERT INTO sessions
                 (id, user_id, instance_id, name, imported, hidden_by, created_at_us, updated_at_us)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $7) ON CONFLICT DO NOTHING RETURNING *";
    // An id that is taken is tried again a letter longer, so ids grow only as they have to.
    let mut letters = ID_LETTERS;
    loop {
        let inserted = sqlx::query(sql)
            .bind(random::text(letters))
            .bind(OWNER)
            .bind(instance.map(InstanceId::as_str))
            .bind(name)
            .bind(importer.is_some())
            .bind(importer.map(NodeId::as_str))
            .bind(now_us())
            .fetch_optional(&mut *database)
            .await?;
        match inserted {
            Some(row) => return session(&row),
            None => letters += 1,
        }
    }
}

fn session(row: &SqliteRow) -> Result<Session> {
    Ok(Session {
        key: SessionKey(row.try_get("key")?),
        id: row.try_get::<&str, _>("id")?.into(),
        name: row.try_get("name")?,
        instance: row.try_get::<Option<&str>, _>("instance_id")?.map(Into::into),
        imported: row.try_get("imported")?,
        first_seq: row.try_get("first_seq")?,
        last_seq: row.try_get("last_seq")?,
        events: row.try_get("events")?,
        attempts: row.try_get("attempts")?,
        problems: row.try_get("problems")?,
        created_at: rows::time(row.try_get("created_at_us")?)?,
        updated_at: rows::time(row.try_get("updated_at_us")?)?,
    })
}
