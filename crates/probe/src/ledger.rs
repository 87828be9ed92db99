//! What the probe has established so far. A check that nothing has decided was not run.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use staple_protocol::JsonPath;
use staple_timeline::excerpt;

use crate::areas::AREAS;
use crate::check::{Check, Need};
use crate::wire::{Reply, shorten_quotes};
use crate::{CheckResult, Finding, Heading, Report, Server, Status};

const MAX_FINDINGS_PER_CHECK: usize = 100;
const MAX_PROOFS: usize = 3;

/// A fault, as it was seen.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// A clause, which the check's own goes on from.
    text: String,
    /// The exchanges that show it.
    proofs: Vec<u64>,
    /// Tells apart several findings of one check.
    subject: Option<String>,
    tool: Option<String>,
    path: Option<String>,
}

impl Seen {
    pub fn new(text: impl Into<String>, proof: u64) -> Self {
        Self { text: text.into(), proofs: vec![proof], ..Self::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn and(mut self, proof: u64) -> Self {
        self.proofs.push(proof);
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

    fn place(&self) -> [Option<&str>; 3] {
        [&self.subject, &self.tool, &self.path].map(Option::as_deref)
    }
}

#[derive(Default)]
pub struct Ledger(Mutex<Observations>);

/// All that a run of the probe saw, before it is tied to the rows that were recorded of it.
#[derive(Default)]
pub struct Observations {
    server: Server,
    /// By code, for each check that has run.
    faults: HashMap<&'static str, Vec<Seen>>,
    /// Checks that have not seen, or cannot list, all that there is, and why.
    partial: HashMap<&'static str, &'static str>,
    skipped: HashMap<&'static str, &'static str>,
    lacks: HashSet<Need>,
    has: HashSet<Need>,
    obstacle: Option<&'static str>,
}

impl Ledger {
    pub fn pass(&self, check: &Check) {
        self.0.lock().faults.entry(check.code).or_default();
    }

    /// The same fault seen again only adds to its evidence.
    pub fn fail(&self, check: &Check, seen: Seen) {
        let Observations { faults, partial, .. } = &mut *self.0.lock();
        let faults = faults.entry(check.code).or_default();
        match faults.iter().position(|known| known.place() == seen.place()) {
            Some(known) => faults[known].proofs.extend(seen.proofs),
            None if faults.len() < MAX_FINDINGS_PER_CHECK => faults.push(seen),
            None => {
                partial.insert(check.code, "Only the first 100 are listed.");
            }
        }
    }

    pub fn judge(&self, check: &Check, faults: impl IntoIterator<Item = Seen>) {
        self.pass(check);
        faults.into_iter().for_each(|seen| self.fail(check, seen));
    }

    /// As [`Self::expect`], where it takes more than the reply's own summary to say what is wrong.
    pub fn expect_not(&self, check: &Check, reply: &Reply, fault: Option<&str>) {
        if reply.is_telling() {
            let seen = |fault| Seen::new(format!("{} {fault}", reply.label), reply.proof());
            self.judge(check, fault.map(seen));
        }
    }

    /// Judges by one reply, unless that is no answer to the question.
    pub fn expect(&self, check: &Check, reply: &Reply, is_right: bool) {
        if reply.is_telling() {
            self.judge(check, (!is_right).then(|| reply.seen()));
        }
    }

    pub fn has_run(&self, check: &Check) -> bool {
        self.0.lock().faults.contains_key(check.code)
    }

    pub fn has(&self, need: Need) -> bool {
        self.0.lock().has.contains(&need)
    }

    pub fn has_failed(&self, check: &Check) -> bool {
        self.0.lock().faults.get(check.code).is_some_and(|faults| !faults.is_empty())
    }

    /// Notes whether the server has something, and gives that back. Having it once is enough.
    pub fn finds(&self, need: Need, is_there: bool) -> bool {
        let Observations { has, lacks, .. } = &mut *self.0.lock();
        if is_there { has } else { lacks }.insert(need);
        is_there
    }

    /// Says why a check is left undecided.
    pub fn skip(&self, check: &Check, why: &'static str) {
        self.0.lock().skipped.insert(check.code, why);
    }

    /// Keeps a check from counting as passed, since it has seen only a part of what there is.
    pub fn saw_part(&self, check: &Check, why: &'static str) {
        self.0.lock().partial.insert(check.code, why);
    }

    /// Says why all the others are. The first obstacle is the one that counts.
    pub fn obstacle(&self, why: &'static str) {
        self.0.lock().obstacle.get_or_insert(why);
    }

    pub fn describe<T>(&self, edit: impl FnOnce(&mut Server) -> T) -> T {
        edit(&mut self.0.lock().server)
    }

    pub fn close(self) -> Observations {
        self.0.into_inner()
    }
}

impl Observations {
    /// `rows_of` gives the attempts of an exchange. All that the server said goes through `redact`.
    pub fn report(
        mut self,
        heading: Heading,
        rows_of: impl Fn(u64) -> Vec<String>,
        redact: impl Fn(String) -> String,
    ) -> Report {
        let (mut findings, mut checks) = (Vec::new(), Vec::new());
        for (area, check) in AREAS.iter().flat_map(|(area, all)| all.iter().map(move |c| (area, c)))
        {
            let (description, (status, reason)) = (check.describe(area), self.status(check));
            for mut seen in self.faults.remove(check.code).unwrap_or_default() {
                let place = seen.place().into_iter().flatten();
                let key = [check.code].into_iter().chain(place).collect::<Vec<_>>().join(" ");
                seen.proofs.dedup();
                let evidence = seen.proofs.into_iter().flat_map(&rows_of).take(MAX_PROOFS);
                findings.push(Finding {
                    key: redact(key),
                    code: check.code.into(),
                    severity: check.severity,
                    message: format!("{}; {}.", shorten_quotes(&redact(seen.text)), check.expects),
                    fix: check.fix.into(),
                    clients: description.clients.clone(),
                    source: description.source.clone(),
                    tool: seen.tool.map(&redact),
                    path: seen.path.map(&redact),
                    evidence: evidence.collect(),
                    new: false,
                });
            }
            checks.push(CheckResult { check: description, status, reason });
        }
        findings.sort_by_key(|finding| finding.severity);
        for said in [&mut self.server.name, &mut self.server.version] {
            *said = said.take().map(|text| excerpt(&redact(text), 100));
        }
        self.server.revisions.sort();
        self.server.revisions.dedup();
        let (fixed, verdicts) = Default::default();
        let mut report = Report { heading, server: self.server, findings, fixed, verdicts, checks };
        report.sum_up();
        report
    }

    fn status(&self, check: &Check) -> (Status, Option<String>) {
        let partial = self.partial.get(check.code).map(|why| why.to_string());
        let is_lacking = |need: &&Need| self.lacks.contains(need) && !self.has.contains(need);
        match (self.faults.get(check.code), check.needs.iter().find(is_lacking)) {
            (Some(faults), _) if !faults.is_empty() => (Status::Failed, partial),
            (_, Some(need)) => (Status::NotApplicable, Some(need.absence().into())),
            _ if partial.is_some() => (Status::NotRun, partial),
            (Some(_), None) => (Status::Passed, None),
            (None, None) => {
                let why = self.skipped.get(check.code).copied().or(self.obstacle);
                (Status::NotRun, Some(why.unwrap_or("A step that it depends on failed.").into()))
            }
        }
    }
}
