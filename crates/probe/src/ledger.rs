//! What the probe has established so far. A check that nothing has decided was not run.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use staple_protocol::JsonPath;
use staple_timeline::excerpt;

use crate::check::{Area, Check, Need};
use crate::quote::shorten_quotes;
use crate::{CheckResult, Finding, Heading, Report, Server, Status};

const MAX_FINDINGS_PER_CHECK: usize = 100;
const MAX_EVIDENCE: usize = 3;

/// One way in which the server failed a check. It becomes a finding in the report.
#[derive(Clone, Debug, Default)]
pub struct Failure {
    /// What was seen, as the first clause of the finding's message.
    text: String,
    /// The numbers of the exchanges that show the failure.
    evidence: Vec<u64>,
    /// Tells apart several findings of one check.
    subject: Option<String>,
    tool: Option<String>,
    path: Option<String>,
}

impl Failure {
    pub fn new(text: impl Into<String>, evidence: u64) -> Self {
        Self { text: text.into(), evidence: vec![evidence], ..Self::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn and(mut self, evidence: u64) -> Self {
        self.evidence.push(evidence);
        self
    }

    pub fn about(self, subject: &str) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    pub fn in_tool(self, tool: &str) -> Self {
        Self { tool: Some(tool.into()), ..self }
    }

    pub fn at(self, path: &JsonPath) -> Self {
        Self { path: Some(path.to_string()), ..self }
    }

    fn location(&self) -> [Option<&str>; 3] {
        [&self.subject, &self.tool, &self.path].map(Option::as_deref)
    }
}

pub struct Ledger(Mutex<Observations>);

/// All that a run of the probe saw, before it is tied to the rows that were recorded of it.
#[derive(Default)]
pub struct Observations {
    areas: &'static [Area],
    server: Server,
    /// The failures of each check that has run, by its code.
    failures: HashMap<&'static str, Vec<Failure>>,
    /// The checks that saw only part of the server or have too many failures to list, and why.
    partial: HashMap<&'static str, &'static str>,
    skipped: HashMap<&'static str, &'static str>,
    lacks: HashSet<Need>,
    has: HashSet<Need>,
    blocker: Option<&'static str>,
}

impl Ledger {
    pub fn new(areas: &'static [Area]) -> Self {
        Self(Mutex::new(Observations { areas, ..Observations::default() }))
    }

    pub fn pass(&self, check: &Check) {
        self.0.lock().failures.entry(check.code).or_default();
    }

    /// Records a failure. A repeat at the same location only adds to the evidence.
    pub fn fail(&self, check: &Check, failure: Failure) {
        let Observations { failures, partial, .. } = &mut *self.0.lock();
        let failures = failures.entry(check.code).or_default();
        match failures.iter().position(|known| known.location() == failure.location()) {
            Some(known) => failures[known].evidence.extend(failure.evidence),
            None if failures.len() < MAX_FINDINGS_PER_CHECK => failures.push(failure),
            None => {
                partial.insert(check.code, "Only the first 100 are listed.");
            }
        }
    }

    /// Records that a check ran, with its failures. With none, it passes.
    pub fn judge(&self, check: &Check, failures: impl IntoIterator<Item = Failure>) {
        self.pass(check);
        failures.into_iter().for_each(|failure| self.fail(check, failure));
    }

    pub fn has_run(&self, check: &Check) -> bool {
        self.0.lock().failures.contains_key(check.code)
    }

    pub fn has(&self, need: Need) -> bool {
        self.0.lock().has.contains(&need)
    }

    pub fn has_failed(&self, check: &Check) -> bool {
        self.0.lock().failures.get(check.code).is_some_and(|failures| !failures.is_empty())
    }

    /// Records whether the server has a feature, and returns `is_there`. A feature that was
    /// detected once counts as present, whatever is recorded later.
    pub fn detect(&self, need: Need, is_there: bool) -> bool {
        let Observations { has, lacks, .. } = &mut *self.0.lock();
        let features = if is_there { has } else { lacks };
        features.insert(need);
        is_there
    }

    /// Records why one check was not run.
    pub fn skip(&self, check: &Check, why: &'static str) {
        self.0.lock().skipped.insert(check.code, why);
    }

    /// Keeps a check from counting as passed, since it has seen only a part of what there is.
    pub fn mark_partial(&self, check: &Check, why: &'static str) {
        self.0.lock().partial.insert(check.code, why);
    }

    /// Records why the probe could not go on, as the reason for every undecided check that has no
    /// reason of its own. Only the first call counts.
    pub fn block(&self, why: &'static str) {
        self.0.lock().blocker.get_or_insert(why);
    }

    pub fn with_server<T>(&self, edit: impl FnOnce(&mut Server) -> T) -> T {
        edit(&mut self.0.lock().server)
    }

    pub fn close(self) -> Observations {
        self.0.into_inner()
    }
}

impl Observations {
    /// `rows_of` gives the ids of an exchange's attempts. All text from the server goes through
    /// `redact`.
    pub fn report(
        mut self,
        heading: Heading,
        rows_of: impl Fn(u64) -> Vec<String>,
        redact: impl Fn(String) -> String,
    ) -> Report {
        let mut findings = Vec::new();
        let mut checks = Vec::new();
        let all = self.areas.iter().flat_map(|(area, all)| all.iter().map(move |c| (area, c)));
        for (area, check) in all {
            let description = check.describe(area);
            let (status, reason) = self.status(check);
            for mut failure in self.failures.remove(check.code).unwrap_or_default() {
                let location = failure.location().into_iter().flatten();
                let key = [check.code].into_iter().chain(location).collect::<Vec<_>>().join(" ");
                failure.evidence.dedup();
                let evidence = failure.evidence.into_iter().flat_map(&rows_of).take(MAX_EVIDENCE);
                let observed = shorten_quotes(&redact(failure.text));
                findings.push(Finding {
                    key: redact(key),
                    code: check.code.into(),
                    severity: check.severity,
                    message: format!("{observed}; {}.", check.expects),
                    fix: check.fix.into(),
                    clients: description.clients.clone(),
                    source: description.source.clone(),
                    tool: failure.tool.map(&redact),
                    path: failure.path.map(&redact),
                    evidence: evidence.collect(),
                    new: false,
                });
            }
            checks.push(CheckResult { check: description, status, reason });
        }
        findings.sort_by_key(|finding| finding.severity);
        for field in [&mut self.server.name, &mut self.server.version] {
            *field = field.take().map(|text| excerpt(&redact(text), 100));
        }
        self.server.revisions.sort();
        self.server.revisions.dedup();
        let server = self.server;
        let mut report =
            Report { heading, server, findings, fixed: vec![], verdicts: vec![], checks };
        report.sum_up();
        report
    }

    fn status(&self, check: &Check) -> (Status, Option<String>) {
        let partial = self.partial.get(check.code).map(|why| why.to_string());
        let is_lacking = |need: &&Need| self.lacks.contains(need) && !self.has.contains(need);
        match (self.failures.get(check.code), check.needs.iter().find(is_lacking)) {
            (Some(failures), _) if !failures.is_empty() => (Status::Failed, partial),
            (_, Some(need)) => (Status::NotApplicable, Some(need.absence().into())),
            _ if partial.is_some() => (Status::NotRun, partial),
            (Some(_), None) => (Status::Passed, None),
            (None, None) => {
                let why = self.skipped.get(check.code).copied().or(self.blocker);
                (Status::NotRun, Some(why.unwrap_or("A step that it depends on failed.").into()))
            }
        }
    }
}
