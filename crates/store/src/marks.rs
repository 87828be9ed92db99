//! What the user has asked of single rows.

use serde::{Deserialize, Serialize};
use staple_timeline::Attempt;

use crate::{Result, SessionKey, Store, rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// It belongs in the session's test file.
    Kept,
    /// It may be replayed after a save, though its tool is not read-only.
    ReplayOnSave,
}

impl Store {
    pub async fn set_mark(
        &self,
        session: SessionKey,
        row: &Attempt,
        mark: Mark,
        is_on: bool,
    ) -> Result<()> {
        let text = match is_on {
            true => "INSERT INTO marks VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            false => {
                "DELETE FROM marks WHERE session_key = $1 AND mark = $2 AND seq = $3 AND part = $4"
            }
        };
        self.execute(sql!(text, session, rows::name(mark)?, row.seq, row.part)).await.map(drop)
    }

    pub async fn marks(&self, session: SessionKey, row: &Attempt) -> Result<Vec<Mark>> {
        let text = "SELECT mark FROM marks WHERE session_key = $1 AND seq = $2 AND part = $3 ORDER BY mark";
        let names: Vec<String> = sql!(text, session, row.seq, row.part).all(&self.database).await?;
        names.iter().map(|name| rows::variant(name)).collect()
    }

    /// Oldest first.
    pub async fn marked(&self, session: SessionKey, mark: Mark) -> Result<Vec<Attempt>> {
        let text = "SELECT * FROM marks JOIN attempts USING (session_key, seq, part)
                    WHERE session_key = $1 AND mark = $2 ORDER BY seq, part";
        self.fetch(sql!(text, session, rows::name(mark)?)).await
    }

    /// How many rows are kept in each of the user's sessions that has any.
    pub async fn kept_counts(&self) -> Result<Vec<(SessionKey, u64)>> {
        let text = "SELECT key, count(*) FROM marks JOIN sessions ON key = session_key
                    WHERE user_id = $1 AND mark = $2 GROUP BY key";
        sql!(text, &self.user, rows::name(Mark::Kept)?).all(&self.database).await
    }
}
