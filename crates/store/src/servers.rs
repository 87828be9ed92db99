//! The catalog of servers.

use secrecy::SecretString;

use crate::database::{Row, Transaction};
use crate::{Error, Result, ServerId, Store, Topic, now, random};

#[derive(Clone, Debug)]
pub struct Server {
    pub id: ServerId,
    pub name: String,
    pub description: Option<String>,
    pub enabled: bool,
    /// The server is one user's tunnel, and no other user sees it.
    pub is_tunnel: bool,
    /// A relay offers the server to every user. Otherwise only the owner and its users see it.
    pub is_listed: bool,
    /// Opaque to the store. Absent if it was sealed with another key.
    pub definition: Option<SecretString>,
}

/// Changes to a server. A field that is `None` stays as it is.
#[derive(Default)]
pub struct ServerEdit<'a> {
    pub name: Option<&'a str>,
    /// Empty text removes the description.
    pub description: Option<&'a str>,
    pub enabled: Option<bool>,
    pub is_listed: Option<bool>,
    pub definition: Option<SecretString>,
    /// The new definition leads to another origin, which must get no user's headers or variables.
    pub changes_origin: bool,
}

impl Store {
    /// The catalog, and the user's own tunnels.
    pub async fn servers(&self) -> Result<Vec<Server>> {
        let text = "SELECT id AS server_id, name AS server_name, description, tunnel_of, is_listed,
                           enabled AS server_enabled, definition
                    FROM servers
                    WHERE tunnel_of = $1 OR tunnel_of IS NULL AND (is_listed OR $1 = 'owner'
                        OR id IN (SELECT server_id FROM instances WHERE user_id = $1))
                    ORDER BY lower(name), created_at_us";
        let rows: Vec<Row> = sql!(text, &self.user).all(&self.database).await?;
        rows.iter().map(|row| self.server_from(row)).collect()
    }

    pub async fn server_defined_as(&self, definition: &SecretString) -> Result<Option<ServerId>> {
        let fingerprint = self.sealer.fingerprint(definition);
        let text = "SELECT id FROM servers WHERE fingerprint = $1";
        sql!(text, fingerprint).optional(&self.database).await
    }

    /// Adds a server, or gives the id of the server that has this definition already.
    pub async fn add_server(&self, definition: &SecretString, name: &str) -> Result<ServerId> {
        let mut write = self.write().await?;
        let id = self.find_or_add_server(&mut write, definition, name).await?;
        write.commit().await.map(|()| id)
    }

    pub async fn edit_server(&self, id: &ServerId, edit: ServerEdit<'_>) -> Result<()> {
        let text = "UPDATE servers SET name = coalesce($2, name),
                      description = nullif(coalesce($3, description), ''),
                      enabled = coalesce($4, enabled), definition = coalesce($5, definition),
                      fingerprint = coalesce($6, fingerprint),
                        is_listed = coalesce($7, is_listed)
                    WHERE id = $1";
        let sealed = edit.definition.as_ref().map(|text| self.sealer.seal(id.as_str(), text));
        let fingerprint = edit.definition.map(|text| self.sealer.fingerprint(&text));
        let is_moved = fingerprint.is_some();
        let update = sql!(
            text,
            id,
            edit.name,
            edit.description,
            edit.enabled,
            sealed.transpose()?,
            fingerprint,
            edit.is_listed
        );
        let mut write = self.database.write(None).await?;
        update.run(&mut write).await.map_err(|error| error.if_duplicate(Error::ServerExists))?;
        if is_moved {
            // A token is for the URL that it was issued for, and must reach no other.
            let text = "UPDATE instances SET oauth_grant = NULL WHERE server_id = $1";
            sql!(text, id).run(&mut write).await?;
            // The user's command takes the place of the one that a client last started.
            let text = "DELETE FROM launches
                        WHERE instance_id IN (SELECT id FROM instances WHERE server_id = $1)";
            sql!(text, id).run(&mut write).await?;
            let text = "UPDATE instances SET is_wrapped = FALSE WHERE server_id = $1";
            sql!(text, id).run(&mut write).await?;
        }
        if edit.changes_origin {
            let text = "UPDATE instances SET credentials = NULL WHERE server_id = $1";
            sql!(text, id).run(&mut write).await?;
        }
        write.commit().await
    }

    /// Deletes a server and its instances. Their recordings stay.
    pub async fn delete_server(&self, id: &ServerId) -> Result<()> {
        let instances = self.instances_of(id).await?;
        self.execute(sql!("DELETE FROM servers WHERE id = $1", id)).await?;
        for instance in instances {
            self.signal(Topic::Routing(&instance.id));
            self.signal(Topic::Access(&instance.user));
        }
        Ok(())
    }

    pub(crate) async fn find_or_add_server(
        &self,
        write: &mut Transaction,
        definition: &SecretString,
        name: &str,
    ) -> Result<ServerId> {
        let id = random::id();
        let name = if name.is_empty() { "server" } else { name };
        let text = "INSERT INTO servers (id, fingerprint, definition, name, created_at_us)
                    VALUES ($1, $2, $3, $4, $5)
                    ON CONFLICT (fingerprint) DO UPDATE SET fingerprint = $2 RETURNING id";
        let fingerprint = self.sealer.fingerprint(definition);
        let sealed = self.sealer.seal(&id, definition)?;
        sql!(text, id, fingerprint, sealed, name, now()).one(write).await
    }

    pub(crate) fn server_from(&self, row: &Row) -> Result<Server> {
        let id: ServerId = row.get("server_id")?;
        Ok(Server {
            name: row.get("server_name")?,
            description: row.get("description")?,
            enabled: row.get("server_enabled")?,
            is_tunnel: row.text("tunnel_of")?.is_some(),
            is_listed: row.get("is_listed")?,
            definition: self.sealer.open(id.as_str(), &row.get::<Vec<u8>>("definition")?),
            id,
        })
    }
}
