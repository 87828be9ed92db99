//! The chat's conversations. Their messages are JSON that is opaque to the store.

use jiff::Timestamp;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use crate::packing::{pack, unpack};
use crate::{NodeId, OWNER, Result, Store, now_us, random, rows, signed};

#[derive(Clone, Debug)]
pub struct Conversation {
    pub id: String,
    pub title: Option<String>,
    /// The JSON of its last turn's settings.
    pub settings: Option<String>,
    /// The living node that is running a turn of it.
    pub node: Option<NodeId>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// How a turn begins.
pub struct TurnStart<'a> {
    pub node: &'a NodeId,
    pub settings: String,
    /// Used if the conversation has none yet.
    pub title: Option<String>,
    /// How many of its messages stay.
    pub kept: usize,
    /// The JSON of the user's new message.
    pub message: Option<String>,
}

impl Store {
    /// The one last written first.
    pub async fn conversations(&self) -> Result<Vec<Conversation>> {
        let query = sqlx::query(
            "SELECT * FROM conversations WHERE user_id = $1 ORDER BY updated_at_us DESC",
        );
        let rows = query.bind(OWNER).fetch_all(&self.readers).await?;
        rows.iter().map(|row| self.conversation_from(row)).collect()
    }

    pub async fn conversation(&self, id: &str) -> Result<Option<Conversation>> {
        let query = sqlx::query("SELECT * FROM conversations WHERE id = $1").bind(id);
        query
            .fetch_optional(&self.readers)
            .await?
            .map(|row| self.conversation_from(&row))
            .transpose()
    }

    pub async fn add_conversation(&self) -> Result<String> {
        let sql = "INSERT INTO conversations (id, user_id, created_at_us, updated_at_us) VALUES \
                   ($1, $2, $3, $3)";
        let id = random::text(8);
        self.execute(sqlx::query(sql).bind(&id).bind(OWNER).bind(now_us())).await?;
        Ok(id)
    }

    pub async fn rename_conversation(&self, id: &str, title: &str) -> Result<()> {
        self.execute(
            sqlx::query("UPDATE conversations SET title = $2 WHERE id = $1").bind(id).bind(title),
        )
        .await
    }

    pub async fn delete_conversation(&self, id: &str) -> Result<()> {
        self.execute(sqlx::query("DELETE FROM conversations WHERE id = $1").bind(id)).await
    }

    /// Says whether it could, which it cannot if the conversation has moved on since it was read.
    pub async fn begin_turn(&self, seen: &Conversation, start: TurnStart<'_>) -> Result<bool> {
        let mut write = self.write().await?;
        let sql = "UPDATE conversations SET node_id = $3, settings = $4, title = coalesce(title, \
                   $5), updated_at_us = $6
                   WHERE id = $1 AND updated_at_us = $2";
        let query = sqlx::query(sql)
            .bind(&seen.id)
            .bind(seen.updated_at.as_microsecond())
            .bind(start.node.as_str());
        let query = query.bind(start.settings).bind(start.title).bind(now_us());
        if query.execute(&mut *write).await?.rows_affected() == 0 {
            return Ok(false);
        }
        let place = signed(start.kept as u64);
        let cut = sqlx::query("DELETE FROM messages WHERE conversation_id = $1 AND place >= $2");
        cut.bind(&seen.id).bind(place).execute(&mut *write).await?;
        if let Some(body) = start.message {
            let insert = sqlx::query(
                "INSERT INTO messages (conversation_id, place, body) VALUES ($1, $2, $3)",
            );
            insert.bind(&seen.id).bind(place).bind(body).execute(&mut *write).await?;
        }
        write.commit().await?;
        Ok(true)
    }

    pub async fn end_turn(&self, id: &str) -> Result<()> {
        let query = sqlx::query(
            "UPDATE conversations SET node_id = NULL, updated_at_us = $2 WHERE id = $1",
        );
        self.execute(query.bind(id).bind(now_us())).await
    }

    pub async fn messages(&self, conversation: &str) -> Result<Vec<String>> {
        let sql = "SELECT body FROM messages WHERE conversation_id = $1 ORDER BY place";
        Ok(sqlx::query_scalar(sql).bind(conversation).fetch_all(&self.readers).await?)
    }

    /// It does nothing once the conversation has been deleted. Exchanges that are left out stay.
    pub async fn put_message(
        &self,
        conversation: &str,
        place: usize,
        body: String,
        exchanges: Option<String>,
    ) -> Result<()> {
        let sql = "INSERT INTO messages (conversation_id, place, body, exchanges)
                   SELECT id, $2, $3, $4 FROM conversations WHERE id = $1
                   ON CONFLICT (conversation_id, place) DO UPDATE SET body = $3, exchanges = \
                   coalesce($4, exchanges)";
        let query = sqlx::query(sql).bind(conversation).bind(signed(place as u64)).bind(body);
        self.execute(query.bind(exchanges.as_deref().map(pack).transpose()?)).await
    }

    pub async fn exchanges(&self, conversation: &str, place: usize) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT exchanges FROM messages WHERE conversation_id = $1 AND place = $2";
        let query = sqlx::query_scalar::<_, Option<Vec<u8>>>(sql)
            .bind(conversation)
            .bind(signed(place as u64));
        query.fetch_optional(&self.readers).await?.flatten().as_deref().map(unpack).transpose()
    }

    fn conversation_from(&self, row: &SqliteRow) -> Result<Conversation> {
        let node = row.try_get::<Option<&str>, _>("node_id")?.map(NodeId::from);
        Ok(Conversation {
            id: row.try_get("id")?,
            title: row.try_get("title")?,
            settings: row.try_get("settings")?,
            node: node.filter(|node| self.home.node_is_alive(node)),
            created_at: rows::time(row.try_get("created_at_us")?)?,
            updated_at: rows::time(row.try_get("updated_at_us")?)?,
        })
    }
}
