//! The catalog of servers.

use secrecy::SecretString;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};

use crate::{Error, Result, Store, now_us, random};

staple_timeline::text_id! {
    /// The id of a catalog entry.
    ServerId
}

#[derive(Clone, Debug)]
pub struct Server {
    pub id: ServerId,
    pub name: String,
    pub description: Option<String>,
    pub enabled: bool,
    /// Opaque to the store. Absent if it was sealed with another key.
    pub definition: Option<SecretString>,
}

/// What is `None` stays as it is.
#[derive(Default)]
pub struct ServerEdit<'a> {
    pub name: Option<&'a str>,
    /// An empty one is none.
    pub description: Option<&'a str>,
    pub enabled: Option<bool>,
    pub definition: Option<SecretString>,
}

impl Store {
    pub async fn servers(&self) -> Result<Vec<Server>> {
        let sql =
            "SELECT id AS server_id, name AS server_name, description, enabled AS server_enabled,
                     definition FROM servers ORDER BY lower(name), created_at_us";
        let rows = sqlx::query(sql).fetch_all(&self.readers).await?;
        rows.iter().map(|row| self.server_from(row)).collect()
    }

    pub async fn server_defined_as(&self, definition: &SecretString) -> Result<Option<ServerId>> {
        let query = sqlx::query_scalar("SELECT id FROM servers WHERE fingerprint = $1");
        let id: Option<String> =
            query.bind(self.sealer.fingerprint(definition)).fetch_optional(&self.readers).await?;
        Ok(id.as_deref().map(Into::into))
    }

    /// Gives the one that has this definition already, if there is one.
    pub async fn add_server(&self, definition: &SecretString, name: &str) -> Result<ServerId> {
        let mut write = self.write().await?;
        let id = self.find_or_add_server(&mut write, definition, name).await?;
        write.commit().await?;
        Ok(id)
    }

    pub async fn edit_server(&self, id: &ServerId, edit: ServerEdit<'_>) -> Result<()> {
        let sql = "UPDATE servers SET name = coalesce($2, name),
                     description = nullif(coalesce($3, description), ''), enabled = \
                   coalesce($4, enabled),
                     definition = coalesce($5, definition), fingerprint = coalesce($6, fingerprint)
                   WHERE id = $1";
        let sealed = edit.definition.as_ref().map(|text| self.sealer.seal(id.as_str(), text));
        let query = sqlx::query(sql)
            .bind(id.as_str())
            .bind(edit.name)
            .bind(edit.description)
            .bind(edit.enabled)
            .bind(sealed.transpose()?)
            .bind(edit.definition.map(|text| self.sealer.fingerprint(&text)));
        self.execute(query).await.map_err(|error| error.if_duplicate(Error::ServerExists))
    }

    /// Its instances go with it, and their recordings stay.
    pub async fn delete_server(&self, id: &ServerId) -> Result<()> {
        self.execute(sqlx::query("DELETE FROM servers WHERE id = $1").bind(id.as_str())).await
    }

    pub(crate) async fn find_or_add_server(
        &self,
        database: &mut SqliteConnection,
        definition: &SecretString,
        name: &str,
    ) -> Result<ServerId> {
        let id = random::id();
        let sql = "INSERT INTO servers (id, fingerprint, definition, name, created_at_us)
                   VALUES ($1, $2, $3, $4, $5)
                   ON CONFLICT (fingerprint) DO UPDATE SET fingerprint = $2 RETURNING id";
        let query = sqlx::query_scalar::<_, String>(sql)
            .bind(&id)
            .bind(self.sealer.fingerprint(definition))
            .bind(self.sealer.seal(&id, definition)?)
            .bind(if name.is_empty() { "server" } else { name })
            .bind(now_us());
        Ok(query.fetch_one(database).await?.as_str().into())
    }

    pub(crate) fn server_from(&self, row: &SqliteRow) -> Result<Server> {
        let id: &str = row.try_get("server_id")?;
        Ok(Server {
            id: id.into(),
            name: row.try_get("server_name")?,
            description: row.try_get("description")?,
            enabled: row.try_get("server_enabled")?,
            definition: self.sealer.open(id, row.try_get("definition")?),
        })
    }
}
