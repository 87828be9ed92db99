//! What users have let apps reach, and the codes and tokens that stand for it.

use std::time::Duration;

use jiff::Timestamp;

use crate::database::{Row, Sql, Transaction};
use crate::tokens::hash;
use crate::{InstanceId, Result, Store, Topic, UserId, after, now, random};

#[derive(Clone, Debug)]
pub struct Grant {
    pub id: String,
    pub user: UserId,
    /// The JSON of the access request that was approved.
    pub request: String,
    pub instances: Vec<InstanceId>,
    pub created_at: Timestamp,
    pub used_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug)]
pub enum TokenKind {
    Code,
    Access,
    Refresh,
}

/// What came of trading in a code or a refresh token.
#[derive(Debug, PartialEq, Eq)]
pub enum Redemption {
    Spent {
        access: String,
        refresh: String,
    },
    /// The code or token had been spent before, so two parties have it.
    Reused,
}

impl TokenKind {
    fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Access => "access",
            Self::Refresh => "refresh",
        }
    }
}

impl Store {
    /// Gives the code that the app trades for its first tokens.
    pub async fn add_grant(
        &self,
        client_id: &str,
        request: &str,
        instances: &[InstanceId],
        code_life: Duration,
    ) -> Result<String> {
        let id = random::id();
        let mut write = self.write().await?;
        let text =
            "INSERT INTO grants (id, user_id, request, created_at_us) VALUES ($1, $2, $3, $4)";
        sql!(text, &id, &self.user, request, now()).run(&mut write).await?;
        for instance in instances {
            let text = "INSERT INTO granted_instances VALUES ($1, $2) ON CONFLICT DO NOTHING";
            sql!(text, &id, instance).run(&mut write).await?;
        }
        let approve = "UPDATE apps SET is_approved = TRUE WHERE client_id = $1";
        sql!(approve, client_id).run(&mut write).await?;
        let code = issue(&mut write, &id, TokenKind::Code, code_life).await?;
        write.commit().await.map(|()| code)
    }

    /// The user's grants, the newest first.
    pub async fn grants(&self) -> Result<Vec<Grant>> {
        self.grants_in(sql!(with_instances("user_id = $1"), &self.user)).await
    }

    /// The grant of a token that has not expired, for any user, even if the token is spent.
    pub async fn grant_of(&self, token: &str, kind: TokenKind) -> Result<Option<Grant>> {
        let condition = "id = (SELECT grant_id FROM grant_tokens
                               WHERE hash = $1 AND kind = $2 AND expires_at_us > $3)";
        let query = sql!(with_instances(condition), hash(token), kind.name(), now());
        Ok(self.grants_in(query).await?.pop())
    }

    /// Trades a code or a refresh token of this grant for new tokens with these lifetimes.
    pub async fn spend(
        &self,
        grant: &Grant,
        token: &str,
        (access, refresh): (Duration, Duration),
    ) -> Result<Redemption> {
        let mut write = self.as_user(&grant.user).write().await?;
        // A spent code is remembered as long as its tokens, so that a late reuse is noticed.
        let text = "UPDATE grant_tokens SET is_spent = TRUE, expires_at_us = $2
                    WHERE hash = $1 AND NOT is_spent";
        if sql!(text, hash(token), after(refresh)).run(&mut write).await? == 0 {
            return Ok(Redemption::Reused);
        }
        let access = issue(&mut write, &grant.id, TokenKind::Access, access).await?;
        let refresh = issue(&mut write, &grant.id, TokenKind::Refresh, refresh).await?;
        write.commit().await.map(|()| Redemption::Spent { access, refresh })
    }

    pub async fn note_use(&self, grant: &str) -> Result<()> {
        let text = "UPDATE grants SET used_at_us = $2 WHERE id = $1";
        self.execute(sql!(text, grant, now())).await.map(drop)
    }

    pub async fn has_grant(&self, id: &str) -> Result<bool> {
        let text = "SELECT count(*) > 0 FROM granted_instances WHERE grant_id = $1";
        sql!(text, id).one(&self.database).await
    }

    pub async fn revoke_grant(&self, id: &str) -> Result<bool> {
        let text = "DELETE FROM grants WHERE user_id = $1 AND id = $2";
        let was_there = self.execute(sql!(text, &self.user, id)).await? > 0;
        self.signal(Topic::Access(&self.user));
        Ok(was_there)
    }

    async fn grants_in(&self, query: Sql) -> Result<Vec<Grant>> {
        let mut grants = Vec::<Grant>::new();
        for row in query.all::<Row>(&self.database).await? {
            let id: String = row.get("id")?;
            let instance = row.get("instance_id")?;
            match grants.last_mut().filter(|grant| grant.id == id) {
                Some(grant) => grant.instances.push(instance),
                None => grants.push(Grant {
                    id,
                    user: row.get("user_id")?,
                    request: row.get("request")?,
                    instances: vec![instance],
                    created_at: row.get("created_at_us")?,
                    used_at: row.get("used_at_us")?,
                }),
            }
        }
        Ok(grants)
    }
}

fn with_instances(condition: &str) -> String {
    format!(
        "SELECT * FROM grants JOIN granted_instances ON grant_id = id WHERE {condition}
         ORDER BY created_at_us DESC, id"
    )
}

async fn issue(
    write: &mut Transaction,
    grant: &str,
    kind: TokenKind,
    life: Duration,
) -> Result<String> {
    let token = random::token();
    let text =
        "INSERT INTO grant_tokens (hash, grant_id, kind, expires_at_us) VALUES ($1, $2, $3, $4)";
    sql!(text, hash(&token), grant, kind.name(), after(life)).run(write).await.map(|_| token)
}
