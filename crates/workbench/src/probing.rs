//! Running the probe on a server, and keeping its reports.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use staple_edge::Target;
use staple_probe::{DEFAULT_PATIENCE, Heading, Probe, Report};
use staple_store::{self as store, InstanceId, NewReport, random};
use staple_timeline::{self as timeline, Outcome, RowKind};
use utoipa::ToSchema;

use crate::callers::{Presented, has_credential};
use crate::knocking::until_listening;
use crate::targets::{Reachable, parse_headers};
use crate::{ErrorKind, Node, Result, TargetChoice, Whose};

const MAX_WAIT: Duration = Duration::from_secs(3_600);

/// How the probe is to run. It never names a command or a URL.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProbeRequest {
    /// Headers to send, each as `Name: value`.
    pub headers: Vec<String>,
    /// How long the server has for each answer. The default is five seconds.
    pub timeout_ms: Option<u64>,
    /// How long to watch a quiet stream for a sign of life. Without it, that check is not run.
    pub idle_ms: Option<u64>,
    /// Leave out the checks that could upset a server which agents are using, as `staple up` does.
    pub gentle: bool,
    /// Whose credentials to use: `own`, which is the default, or the id of an agent.
    #[schema(value_type = Option<String>)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<Whose>,
}

impl ProbeRequest {
    pub fn gentle() -> Self {
        Self { gentle: true, ..Self::default() }
    }
}

/// How far the probe that a node runs as it starts has got.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Probing {
    /// The server is not listening yet.
    Waiting,
    Running,
}

impl Node {
    /// Probes a target from this process, after waiting up to `wait` for it to listen.
    pub async fn probe_target(
        &self,
        choice: &TargetChoice,
        request: &ProbeRequest,
        wait: Duration,
    ) -> Result<Report> {
        if let Some(url) = choice.url().filter(|_| !wait.is_zero()) {
            // Before the server is up, its path cannot be found.
            tokio::time::timeout(wait, until_listening(&Target::Url(url))).await.ok();
        }
        let server = self.find(choice).await?;
        if choice.url().is_none() && !server.instance.server.is_tunnel && !wait.is_zero() {
            tokio::time::timeout(wait, until_listening(&server.target)).await.ok();
        }
        self.run_probe(&server, request).await
    }

    /// Probes an instance from the node that is in front of it, which has its environment and the
    /// credentials that agents have sent.
    pub async fn probe(&self, instance: &str, request: &ProbeRequest) -> Result<Report> {
        let server = self.server(instance).await?;
        if let Some(home) = self.home_of(&server.instance.id).await?
            && let Some(answer) =
                home.post(&format!("mcps/{}/reports", server.instance.id), request).await
        {
            return answer;
        }
        self.run_probe(&server, request).await
    }

    /// Probes the server that this node is in front of, as soon as that listens.
    pub(crate) async fn probe_once_listening(&self, server: &Reachable) -> Result<Report> {
        self.set_probing(server, Some(Probing::Waiting)).await?;
        until_listening(&server.target).await;
        self.set_probing(server, Some(Probing::Running)).await?;
        let report = self.run_probe(server, &ProbeRequest::gentle()).await;
        self.set_probing(server, None).await?;
        report
    }

    /// The newest first.
    pub async fn reports(&self, instance: &str) -> Result<Vec<Heading>> {
        let headings = self.store.report_headings(&self.instance(instance).await?.id).await?;
        let headings = headings.iter().map(|heading| serde_json::from_str(heading));
        Ok(headings.collect::<serde_json::Result<_>>().map_err(store::Error::from)?)
    }

    pub async fn report(&self, id: &str) -> Result<Report> {
        let missing = || ErrorKind::NotFound.because("There is no such report.");
        let body = self.store.report(id).await?.ok_or_else(missing)?;
        Ok(serde_json::from_slice(&body).map_err(store::Error::from)?)
    }

    async fn set_probing(&self, server: &Reachable, probing: Option<Probing>) -> Result<()> {
        let name = probing.map(|probing| format!("{probing:?}").to_lowercase());
        Ok(self.store.set_probing(&server.instance.id, self.id().await?, name.as_deref()).await?)
    }

    async fn run_probe(&self, server: &Reachable, request: &ProbeRequest) -> Result<Report> {
        let (given, instance) = (parse_headers(&request.headers)?, &server.instance.id);
        let server = &mut server.clone();
        self.renew(server, false).await?;
        let whose = request.caller.clone().unwrap_or_default();
        let Presented { credentials, identity } = self.presented(server, &whose, &given)?;
        let is_chosen = whose != Whose::Own || has_credential(&given);
        let session = self.store.current_session(instance).await?;
        let (time, began) = (jiff::Timestamp::now(), Instant::now());
        let limited = |ms| Duration::from_millis(ms).clamp(Duration::from_millis(1), MAX_WAIT);
        let errand = self.begin_errand(server, &given).await?;
        let redactor = errand.redactor.clone();
        let probe = Probe {
            edge: errand.edge.clone(),
            target: server.target.clone(),
            is_gentle: request.gentle,
            agent_url: self.agent_url_of(server).await?,
            external_url: self.serving_of(server).and_then(|s| s.options.external_url.clone()),
            credentials,
            patience: request.timeout_ms.map_or(DEFAULT_PATIENCE, limited),
            idle: request.idle_ms.map(limited),
        };
        let saves =
            self.serving_of(server).map(|serving| serving.saved.clone()).unwrap_or_default();
        let saved = saves.subscribe();
        let mut next_save = saved.clone();
        let outdated = async {
            tokio::select! {
                () = errand.interrupted() => {}
                _ = next_save.changed() => {}
            }
        };
        let observations = probe.run(outdated).await;
        // This keeps the node open until the report is stored.
        let stopping = self.stopping.subscribe();
        let run = errand.finish().await;
        if *stopping.borrow() {
            return Err(
                ErrorKind::Unreachable.because("The probe was stopped before it had finished.")
            );
        }

        if saved.has_changed().unwrap_or(false) {
            return Err(ErrorKind::ServerFailed
                .because("A save changed the server while it was being probed."));
        }
        let heading = Heading {
            id: random::text(8),
            caller: identity.filter(|_| is_chosen),
            mcp_id: instance.to_string(),
            session: session.id.to_string(),
            target: server.shown(),
            time,
            duration_ms: u64::try_from(began.elapsed().as_millis()).unwrap_or(u64::MAX),
            ..Heading::default()
        };
        let rows = by_exchange(self.store.rows_of_run(session.key, session.last_seq, &run).await?);
        let rows_of = |exchange| {
            rows.get(&exchange)
                .iter()
                .flat_map(|rows| *rows)
                .map(|row| row.id(&session.id).to_string())
                .collect()
        };
        let mut report =
            observations.report(heading, rows_of, |text| redactor.lock().sentence(text));
        if let Some(previous) = self.latest_report(instance).await? {
            report.compare_with(previous);
        }
        let json = |error| store::Error::from(error);
        let stored = NewReport {
            id: &report.heading.id,
            instance,
            findings: report.findings.len(),
            heading: serde_json::to_string(&report.heading).map_err(json)?,
            body: serde_json::to_string(&report).map_err(json)?,
        };
        self.store.add_report(stored).await?;
        Ok(report)
    }

    async fn latest_report(&self, instance: &InstanceId) -> Result<Option<Report>> {
        match self.store.latest_reports().await?.iter().find(|latest| latest.instance == *instance)
        {
            Some(latest) => self.report(&latest.id).await.map(Some),
            None => Ok(None),
        }
    }
}

/// Of a stream that carried much, it is what went wrong on it that is the evidence.
fn by_exchange(attempts: Vec<timeline::Attempt>) -> HashMap<u64, Vec<timeline::Attempt>> {
    let mut rows = HashMap::<_, Vec<_>>::new();
    for attempt in attempts {
        if let Some(exchange) = attempt.detail.exchange {
            rows.entry(exchange).or_default().push(attempt);
        }
    }
    for rows in rows.values_mut().filter(|rows| rows.len() > 1) {
        rows.retain(|row| row.detail.kind != RowKind::Http);
        rows.sort_by_key(|row| row.outcome() != Outcome::Failed);
    }
    rows
}
