//! A report as JUnit XML, with a test case for each check.

use std::time::Duration;

use staple_recording::junit::{self, Case, CaseResult};

use crate::{CheckResult, Report, Severity, Status};

impl Report {
    /// Findings less grave than `fail_on` are the output of a case that passes.
    pub fn junit(&self, fail_on: Option<Severity>) -> String {
        let case = |CheckResult { check, status, reason }: &CheckResult| {
            let found = self.findings.iter().filter(|finding| finding.code == check.code);
            let found = found.map(|finding| format!("{}\nFix: {}", finding.message, finding.fix));
            let detail = found.collect::<Vec<_>>().join("\n\n");
            let reason = reason.as_deref().unwrap_or_default();
            let result = match status {
                Status::Failed if Some(check.severity) <= fail_on => {
                    CaseResult::Failed { message: check.rule.clone(), detail }
                }
                Status::Passed | Status::Failed => CaseResult::Passed(detail),
                Status::NotRun => CaseResult::Skipped(format!("Not run. {reason}")),
                Status::NotApplicable => CaseResult::Skipped(format!("Does not apply. {reason}")),
            };
            Case { class: check.area.clone(), name: check.code.clone(), result }
        };
        junit::write(
            &format!("staple probe {}", self.heading.target),
            Duration::from_millis(self.heading.duration_ms),
            &self.checks.iter().map(case).collect::<Vec<_>>(),
        )
    }
}
