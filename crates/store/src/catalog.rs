//! Servers, and each user's instances of them.

use secrecy::SecretString;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};

use crate::{OWNER, Result, SessionKey, Store, now_us, random};

const ID_LETTERS: usize = 12;
const MAX_SLUG_LETTERS: usize = 40;

staple_timeline::text_id! {
    /// The id of an instance, which the API calls `mcp_id`.
    InstanceId
}

/// One user's use of a server. What is sealed is opaque to the store.
#[derive(Clone, Debug)]
pub struct Instance {
    pub id: InstanceId,
    pub slug: String,
    pub name: String,
    /// Absent if it was sealed with another key.
    pub definition: Option<SecretString>,
    pub credentials: Option<SecretString>,
    /// The session that it records into.
    pub session: Option<SessionKey>,
    pub agent_port: Option<u16>,
    pub pages_port: Option<u16>,
    /// The paths that the server's OAuth discovery has named.
    pub discovered_paths: Vec<String>,
}

/// A target to find the instance of, or to make one for.
#[derive(Debug)]
pub struct Enrolment<'a> {
    pub definition: SecretString,
    /// The name that the user gave. Each name for one server is an instance of its own.
    pub name: Option<&'a str>,
    /// What to make a slug from if the user gave no name.
    pub suggested_name: &'a str,
}

macro_rules! select_instances {
    ($rest:literal) => {
        concat!(
            "SELECT instances.*, definition FROM instances JOIN servers ON servers.id = server_id ",
            $rest
        )
    };
}

impl Store {
    pub async fn enrol(&self, enrolment: &Enrolment<'_>) -> Result<Instance> {
        let mut write = self.write().await?;
        let server = self.find_or_add_server(&mut write, &enrolment.definition).await?;
        // A name also adopts an instance that has gone without one.
        let sql = "SELECT id, name FROM instances
                   WHERE user_id = $1 AND server_id = $2 AND ($3 IS NULL OR name IS NULL OR name = $3)
                   ORDER BY coalesce(name, '') = coalesce($3, '') DESC, used_at_us DESC LIMIT 1";
        let query = sqlx::query_as(sql).bind(OWNER).bind(&server).bind(enrolment.name);
        let found: Option<(String, Option<String>)> = query.fetch_optional(&mut *write).await?;
        let id = found.as_ref().map_or_else(|| random::text(ID_LETTERS), |(id, _)| id.clone());
        if found.is_none_or(|(_, name)| name.is_none() && enrolment.name.is_some()) {
            let wanted = slugify(enrolment.name.unwrap_or(enrolment.suggested_name));
            sqlx::query(
                "INSERT INTO instances (id, user_id, server_id, slug, name, created_at_us, used_at_us)
                 VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT (id) DO UPDATE SET slug = $4, name = $5",
            )
            .bind(&id)
            .bind(OWNER)
            .bind(&server)
            .bind(free_slug(&mut write, &wanted, &id).await?)
            .bind(enrolment.name)
            .bind(now_us())
            .execute(&mut *write)
            .await?;
        }
        let touch = sqlx::query("UPDATE instances SET used_at_us = $2 WHERE id = $1");
        touch.bind(&id).bind(now_us()).execute(&mut *write).await?;
        let query = sqlx::query(select_instances!("WHERE instances.id = $1")).bind(&id);
        let instance = self.instance_from(&query.fetch_one(&mut *write).await?)?;
        write.commit().await?;
        Ok(instance)
    }

    async fn find_or_add_server(
        &self,
        database: &mut SqliteConnection,
        definition: &SecretString,
    ) -> Result<String> {
        let id = random::text(ID_LETTERS);
        let sql = "INSERT INTO servers (id, fingerprint, definition, created_at_us) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (fingerprint) DO UPDATE SET fingerprint = $2 RETURNING id";
        let query = sqlx::query_scalar(sql)
            .bind(&id)
            .bind(self.sealer.fingerprint(definition))
            .bind(self.sealer.seal(&id, definition)?)
            .bind(now_us());
        Ok(query.fetch_one(database).await?)
    }

    pub async fn instances(&self) -> Result<Vec<Instance>> {
        let rows = sqlx::query(select_instances!("ORDER BY slug")).fetch_all(&self.readers).await?;
        rows.iter().map(|row| self.instance_from(row)).collect()
    }

    pub async fn instance(&self, id: &InstanceId) -> Result<Option<Instance>> {
        let query = sqlx::query(select_instances!("WHERE instances.id = $1")).bind(id.as_str());
        query.fetch_optional(&self.readers).await?.map(|row| self.instance_from(&row)).transpose()
    }

    pub async fn set_credentials(&self, id: &InstanceId, credentials: &SecretString) -> Result<()> {
        let sealed = self.sealer.seal(id.as_str(), credentials)?;
        let query = sqlx::query("UPDATE instances SET credentials = $2 WHERE id = $1");
        self.execute(query.bind(id.as_str()).bind(sealed)).await
    }

    pub async fn set_ports(&self, id: &InstanceId, agent: u16, pages: u16) -> Result<()> {
        let query =
            sqlx::query("UPDATE instances SET agent_port = $2, pages_port = $3 WHERE id = $1");
        self.execute(query.bind(id.as_str()).bind(agent).bind(pages)).await
    }

    pub async fn set_discovered_paths(&self, id: &InstanceId, paths: &[String]) -> Result<()> {
        let query = sqlx::query("UPDATE instances SET discovered_paths = $2 WHERE id = $1");
        self.execute(query.bind(id.as_str()).bind(serde_json::to_string(paths)?)).await
    }

    fn instance_from(&self, row: &SqliteRow) -> Result<Instance> {
        let (id, slug): (&str, String) = (row.try_get("id")?, row.try_get("slug")?);
        let credentials: Option<&[u8]> = row.try_get("credentials")?;
        Ok(Instance {
            id: id.into(),
            name: row.try_get::<Option<String>, _>("name")?.unwrap_or_else(|| slug.clone()),
            slug,
            definition: self.sealer.open(row.try_get("server_id")?, row.try_get("definition")?),
            credentials: credentials.and_then(|sealed| self.sealer.open(id, sealed)),
            session: row.try_get::<Option<i64>, _>("session_key")?.map(SessionKey),
            agent_port: row.try_get("agent_port")?,
            pages_port: row.try_get("pages_port")?,
            discovered_paths: serde_json::from_str(row.try_get("discovered_paths")?)?,
        })
    }
}

/// A name as a slug: it starts with a letter, and can never be taken for a host or a port.
pub fn slugify(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").chars().take(MAX_SLUG_LETTERS).collect();
    match slug.as_str() {
        "" => "server".into(),
        _ if slug == "localhost" || !slug.starts_with(char::is_alphabetic) => format!("mcp-{slug}"),
        _ => slug,
    }
}

async fn free_slug(database: &mut SqliteConnection, wanted: &str, for_id: &str) -> Result<String> {
    let query = sqlx::query_scalar("SELECT slug FROM instances WHERE user_id = $1 AND id <> $2");
    let taken: Vec<String> = query.bind(OWNER).bind(for_id).fetch_all(database).await?;
    let (mut slug, mut number) = (wanted.to_owned(), 1);
    while taken.contains(&slug) {
        number += 1;
        slug = format!("{wanted}-{number}");
    }
    Ok(slug)
}
