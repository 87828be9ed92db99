//! What `staple check` has found.

use std::path::Path;

use staple_recording::check::{CallVerdict, Status, ToolChange, Verdict};

use super::{BOLD, DIM, GREEN, RED, count, indented, paint, plain};

const DIFFERENCES_SHOWN: usize = 10;

/// `file` is where an update has gone. The lines of a file made from an export would mislead.
pub fn render(verdict: &Verdict, file: &Path, has_lines: bool) -> String {
    let mut text: String = verdict.calls.iter().map(|found| call(found, has_lines)).collect();
    if !verdict.tools.is_empty() {
        text += &format!("\n{}\n", paint(BOLD, "Tools"));
        text.extend(verdict.tools.iter().map(change));
    }
    let failed = verdict.calls.iter().filter(|call| call.status == Status::Failed).count();
    let breaking = verdict.tools.iter().filter(|change| change.breaking).count();
    let tally = format!(
        "{failed} of {} differed, with {} to the tools.",
        count(verdict.calls.len(), "call"),
        count(breaking, "breaking change")
    );
    let ending = match (verdict.passed, verdict.updated) {
        (true, true) => {
            format!("{} {tally} {} is up to date.", paint(GREEN, "Updated."), file.display())
        }
        (true, false) => format!(
            "{} {}, and no breaking change.",
            paint(GREEN, "Passed."),
            count(verdict.calls.len(), "call")
        ),
        (false, true) => format!(
            "{} {tally} {} has those answers that there were.",
            paint(RED, "Failed."),
            file.display()
        ),
        (false, false) => format!("{} {tally}", paint(RED, "Failed.")),
    };
    format!("{text}\n{ending}\n")
}

fn call(
    CallVerdict { name, line, status, attempt, differences, .. }: &CallVerdict,
    has_lines: bool,
) -> String {
    let mark = if *status == Status::Passed { paint(GREEN, "✓") } else { paint(RED, "✗") };
    let place: Vec<_> =
        has_lines.then(|| format!("line {line}")).into_iter().chain(attempt.clone()).collect();
    let mut text = format!("{mark} {}  {}\n", plain(name), paint(DIM, place.join(" · ")));
    for found in differences.iter().take(DIFFERENCES_SHOWN) {
        if found.path != "$" && !found.message.starts_with(&found.path) {
            text += &format!("    {}\n", paint(BOLD, plain(&found.path)));
        }
        text += &indented(&found.message, 6);
    }
    if differences.len() > DIFFERENCES_SHOWN {
        text += &format!(
            "    …and {} more, which --json lists.\n",
            differences.len() - DIFFERENCES_SHOWN
        );
    }
    text
}

fn change(ToolChange { tool, breaking, message }: &ToolChange) -> String {
    let mark = if *breaking { paint(RED, "✗ breaking") } else { paint(DIM, "· harmless") };
    format!("{mark}  {}: {}\n", plain(tool), plain(message))
}
