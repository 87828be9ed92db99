//! A report as JUnit XML, with a test case for each check.

use std::fmt::Write;

use crate::{CheckResult, Report, Severity, Status};

impl Report {
    /// Findings less grave than `fail_on` are the output of a case that passes.
    pub fn junit(&self, fail_on: Option<Severity>) -> String {
        let fails = |result: &CheckResult| {
            result.status == Status::Failed && Some(result.check.severity) <= fail_on
        };
        let is_skipped =
            |result: &&CheckResult| matches!(result.status, Status::NotRun | Status::NotApplicable);
        let mut xml = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"staple \
             probe {}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.3}\">\n",
            escape(&self.heading.target),
            self.checks.len(),
            self.checks.iter().filter(|result| fails(result)).count(),
            self.checks.iter().filter(is_skipped).count(),
            self.heading.duration_ms as f64 / 1000.0,
        );
        for result in &self.checks {
            let CheckResult { check, status, reason } = result;
            let found = self.findings.iter().filter(|finding| finding.code == check.code);
            let found = found.map(|finding| format!("{}\nFix: {}", finding.message, finding.fix));
            let found = escape(&found.collect::<Vec<_>>().join("\n\n"));
            let reason = escape(reason.as_deref().unwrap_or_default());
            let inside = match status {
                Status::Passed => String::new(),
                Status::Failed if fails(result) => {
                    format!("<failure message=\"{}\">{found}</failure>", escape(&check.rule))
                }
                Status::Failed => format!("<system-out>{found}</system-out>"),
                Status::NotRun => format!("<skipped message=\"Not run. {reason}\"/>"),
                Status::NotApplicable => format!("<skipped message=\"Does not apply. {reason}\"/>"),
            };
            let (area, code) = (escape(&check.area), &check.code);
            writeln!(xml, "    <testcase classname=\"{area}\" name=\"{code}\">{inside}</testcase>")
                .ok();
        }
        xml + "  </testsuite>\n</testsuites>\n"
    }
}

/// XML has no way at all to write most control characters.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\n' => escaped.push('\n'),
            '\u{fffe}' | '\u{ffff}' => escaped.push('\u{fffd}'),
            _ if letter.is_control() => escaped.push('\u{fffd}'),
            _ => escaped.push(letter),
        }
    }
    escaped
}
