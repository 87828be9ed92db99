//! The probe's reports. Their JSON is opaque to the store.

use staple_timeline::{Attempt, RunId};

use crate::packing::{pack, unpack};
use crate::{InstanceId, Result, SessionKey, Store, now_us, signed};

/// How many of an instance's reports are kept.
const KEPT: i64 = 200;

pub struct NewReport<'a> {
    pub id: &'a str,
    pub instance: &'a InstanceId,
    /// It goes when this session does, since its evidence is there.
    pub session: SessionKey,
    pub findings: usize,
    pub heading: String,
    pub body: String,
}

/// An instance's newest report.
pub struct LatestReport {
    pub instance: InstanceId,
    pub id: String,
    pub findings: u64,
}

impl Store {
    pub async fn add_report(&self, report: NewReport<'_>) -> Result<()> {
        let mut write = self.write().await?;
        sqlx::query(
            "INSERT INTO reports (id, instance_id, session_key, findings, heading, body, \
             created_at_us)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(report.id)
        .bind(report.instance.as_str())
        .bind(report.session.0)
        .bind(signed(report.findings as u64))
        .bind(report.heading)
        .bind(pack(&report.body)?)
        .bind(now_us())
        .execute(&mut *write)
        .await?;
        sqlx::query(
            "DELETE FROM reports WHERE instance_id = $1 AND key <=
               (SELECT key FROM reports WHERE instance_id = $1 ORDER BY key DESC LIMIT \
             1 OFFSET $2)",
        )
        .bind(report.instance.as_str())
        .bind(KEPT)
        .execute(&mut *write)
        .await?;
        Ok(write.commit().await?)
    }

    /// The newest first.
    pub async fn report_headings(&self, instance: &InstanceId) -> Result<Vec<String>> {
        let sql = "SELECT heading FROM reports WHERE instance_id = $1 ORDER BY key DESC";
        Ok(sqlx::query_scalar(sql).bind(instance.as_str()).fetch_all(&self.readers).await?)
    }

    pub async fn report(&self, id: &str) -> Result<Option<Vec<u8>>> {
        let query = sqlx::query_scalar("SELECT body FROM reports WHERE id = $1").bind(id);
        let packed: Option<Vec<u8>> = query.fetch_optional(&self.readers).await?;
        packed.as_deref().map(unpack).transpose()
    }

    pub async fn latest_reports(&self) -> Result<Vec<LatestReport>> {
        let sql = "SELECT instance_id, id, findings FROM reports
                   WHERE key IN (SELECT max(key) FROM reports GROUP BY instance_id)";
        let rows: Vec<(String, String, u64)> = sqlx::query_as(sql).fetch_all(&self.readers).await?;
        let latest = |(instance, id, findings): (String, _, _)| LatestReport {
            instance: instance.as_str().into(),
            id,
            findings,
        };
        Ok(rows.into_iter().map(latest).collect())
    }

    /// The rows of a run that began after event `seq`.
    pub async fn rows_of_run(
        &self,
        session: SessionKey,
        seq: u64,
        run: &RunId,
    ) -> Result<Vec<Attempt>> {
        let sql = "SELECT * FROM attempts WHERE session_key = $1 AND seq > $2 AND run = $3
                   ORDER BY seq, part";
        self.fetch(sqlx::query(sql).bind(session.0).bind(signed(seq)).bind(run.as_str())).await
    }
}
