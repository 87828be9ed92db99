//! Each user's instances of the catalog's servers.

use jiff::Timestamp;
use secrecy::SecretString;
use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};

use crate::{Error, OWNER, Result, Server, ServerId, SessionKey, Store, now_us, random, rows};

const MAX_SLUG_LETTERS: usize = 40;

staple_timeline::text_id! {
    /// The id of an instance, which the API calls `mcp_id`.
    InstanceId
}

/// One user's use of a server. What is sealed is opaque to the store, and absent if it was sealed
/// with another key.
#[derive(Clone, Debug)]
pub struct Instance {
    pub id: InstanceId,
    pub slug: String,
    pub name: String,
    /// The `--name` that finds it again, whatever it has been renamed to.
    pub given_name: Option<String>,
    pub server: Server,
    pub enabled: bool,
    /// `None` allows every tool.
    pub tools_filter: Option<Vec<String>>,
    /// How many tools it last listed, and when.
    pub tools: Option<(u64, Timestamp)>,
    /// JSON that holds no secret.
    pub settings: String,
    pub credentials: Option<SecretString>,
    /// What signing in has brought.
    pub grant: Option<SecretString>,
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

/// What is `None` stays as it is.
#[derive(Default)]
pub struct InstanceEdit<'a> {
    pub name: Option<&'a str>,
    pub slug: Option<&'a str>,
    pub enabled: Option<bool>,
    pub tools_filter: Option<Option<&'a [String]>>,
    pub settings: Option<String>,
    pub credentials: Option<SecretString>,
    pub grant: Option<SecretString>,
}

macro_rules! select_instances {
    ($rest:literal) => {
        concat!(
            "SELECT instances.*, definition, description, servers.name AS server_name,
               servers.enabled AS server_enabled, count AS tools, refreshed_at_us
             FROM instances JOIN servers ON servers.id = server_id
             LEFT JOIN tool_lists ON instance_id = instances.id ",
            $rest
        )
    };
}

/// The instance that an enrolment means. A name also adopts one that has gone without.
const ENROLLED: &str = select_instances!(
    "WHERE user_id = $1 AND fingerprint = $2 AND ($3 IS NULL OR given_name IS NULL OR \
     given_name = $3)
     ORDER BY coalesce(given_name, '') = coalesce($3, '') DESC, used_at_us DESC LIMIT 1"
);

impl Store {
    /// As [`Self::enrol`] would find it, without writing anything.
    pub async fn enrolled(&self, enrolment: &Enrolment<'_>) -> Result<Option<Instance>> {
        let query =
            sqlx::query(ENROLLED).bind(OWNER).bind(self.sealer.fingerprint(&enrolment.definition));
        let row = query.bind(enrolment.name).fetch_optional(&self.readers).await?;
        row.map(|row| self.instance_from(&row)).transpose()
    }

    pub async fn enrol(&self, enrolment: &Enrolment<'_>) -> Result<Instance> {
        let mut write = self.write().await?;
        let name = enrolment.name.unwrap_or(enrolment.suggested_name);
        let server = self.find_or_add_server(&mut write, &enrolment.definition, name).await?;
        let query =
            sqlx::query(ENROLLED).bind(OWNER).bind(self.sealer.fingerprint(&enrolment.definition));
        let found = query.bind(enrolment.name).fetch_optional(&mut *write).await?;
        let id =
            found.as_ref().map(|row| row.try_get("id")).transpose()?.unwrap_or_else(random::id);
        let is_unnamed = |row: &SqliteRow| {
            row.try_get::<Option<&str>, _>("given_name").is_ok_and(|n| n.is_none())
        };
        if found.is_none_or(|row| is_unnamed(&row) && enrolment.name.is_some()) {
            put(&mut write, &id, &server, name, enrolment.name).await?;
        }
        let touch = sqlx::query("UPDATE instances SET used_at_us = $2 WHERE id = $1");
        touch.bind(&id).bind(now_us()).execute(&mut *write).await?;
        let query = sqlx::query(select_instances!("WHERE instances.id = $1")).bind(&id);
        let instance = self.instance_from(&query.fetch_one(&mut *write).await?)?;
        write.commit().await?;
        Ok(instance)
    }

    /// Adds one, whether or not the server has others.
    pub async fn add_instance(&self, server: &ServerId, name: &str) -> Result<InstanceId> {
        let (mut write, id) = (self.write().await?, random::id());
        put(&mut write, &id, server, name, Some(name)).await?;
        write.commit().await?;
        Ok(id.as_str().into())
    }

    pub async fn instances(&self) -> Result<Vec<Instance>> {
        let rows = sqlx::query(select_instances!("ORDER BY slug")).fetch_all(&self.readers).await?;
        rows.iter().map(|row| self.instance_from(row)).collect()
    }

    /// By its id, or else by its slug.
    pub async fn instance(&self, id: &InstanceId) -> Result<Option<Instance>> {
        let sql =
            select_instances!("WHERE instances.id = $1 OR slug = $1 ORDER BY slug = $1 LIMIT 1");
        let row = sqlx::query(sql).bind(id.as_str()).fetch_optional(&self.readers).await?;
        row.map(|row| self.instance_from(&row)).transpose()
    }

    pub async fn edit_instance(&self, id: &InstanceId, edit: InstanceEdit<'_>) -> Result<()> {
        let sql = "UPDATE instances SET name = coalesce($2, name), slug = coalesce($3, slug),
                     enabled = coalesce($4, enabled), tools_filter = coalesce($5, tools_filter),
                     settings = coalesce($6, settings), credentials = coalesce($7, credentials),
                     oauth_grant = coalesce($8, oauth_grant)
                   WHERE id = $1";
        let seal = |secret: Option<SecretString>| {
            secret.map(|s| self.sealer.seal(id.as_str(), &s)).transpose()
        };
        let query = sqlx::query(sql)
            .bind(id.as_str())
            .bind(edit.name)
            .bind(edit.slug)
            .bind(edit.enabled)
            .bind(edit.tools_filter.as_ref().map(serde_json::to_string).transpose()?)
            .bind(edit.settings)
            .bind(seal(edit.credentials)?)
            .bind(seal(edit.grant)?);
        self.execute(query).await.map_err(|error| error.if_duplicate(Error::SlugTaken))
    }

    /// Its recordings stay.
    pub async fn delete_instance(&self, id: &InstanceId) -> Result<()> {
        self.execute(sqlx::query("DELETE FROM instances WHERE id = $1").bind(id.as_str())).await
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
        let open = |column| {
            let sealed: Option<&[u8]> = row.try_get(column)?;
            Result::Ok(sealed.and_then(|sealed| self.sealer.open(id, sealed)))
        };
        let name = row.try_get::<Option<String>, _>("name")?.or(row.try_get("given_name")?);
        let refreshed_at = row.try_get::<Option<i64>, _>("refreshed_at_us")?.map(rows::time);
        Ok(Instance {
            id: id.into(),
            name: name.unwrap_or_else(|| slug.clone()),
            slug,
            given_name: row.try_get("given_name")?,
            server: self.server_from(row)?,
            enabled: row.try_get("enabled")?,
            tools_filter: serde_json::from_str(row.try_get("tools_filter")?)?,
            tools: row.try_get::<Option<u64>, _>("tools")?.zip(refreshed_at.transpose()?),
            settings: row.try_get("settings")?,
            credentials: open("credentials")?,
            grant: open("oauth_grant")?,
            session: row.try_get::<Option<i64>, _>("session_key")?.map(SessionKey),
            agent_port: row.try_get("agent_port")?,
            pages_port: row.try_get("pages_port")?,
            discovered_paths: serde_json::from_str(row.try_get("discovered_paths")?)?,
        })
    }
}

/// Makes an instance, or gives one its first name. Its slug is made from `name`.
async fn put(
    database: &mut SqliteConnection,
    id: &str,
    server: &ServerId,
    name: &str,
    given_name: Option<&str>,
) -> Result<()> {
    let slug = free_slug(database, &slugify(name), id).await?;
    let sql = "INSERT INTO instances (id, user_id, server_id, slug, given_name, \
               created_at_us, used_at_us)
               VALUES ($1, $2, $3, $4, $5, $6, $6)
               ON CONFLICT (id) DO UPDATE SET slug = $4, given_name = $5";
    let query = sqlx::query(sql).bind(id).bind(OWNER).bind(server.as_str()).bind(slug);
    query.bind(given_name).bind(now_us()).execute(database).await?;
    Ok(())
}

/// A name as a slug: it starts with a letter, and can never be taken for a host or a port.
pub fn slugify(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").chars().take(MAX_SLUG_LETTERS).collect();
    match slug.as_str() {
        "" => "server".into(),
        // The API has a route at /mcps/import.
        "localhost" | "import" => format!("mcp-{slug}"),
        _ if !slug.starts_with(char::is_alphabetic) => format!("mcp-{slug}"),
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
