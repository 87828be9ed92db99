//! An attempt as a line of `staple log`.

use anstyle::Style;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use staple_history::Attempt;
use staple_timeline::{Blame, Outcome};

use super::{DIM, GREEN, RED, YELLOW, indented, paint, plain};

/// A mark for the outcome, so that colour is never the only signal, and the colour.
pub fn mark(attempt: &Attempt) -> (&'static str, Style) {
    match attempt.outcome {
        Outcome::Ok => ("✓", GREEN),
        Outcome::Failed => ("✗", RED),
        Outcome::Benign => ("·", DIM),
        Outcome::Cancelled => ("∅", YELLOW),
        Outcome::Pending => ("…", YELLOW),
    }
}

pub fn local(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

pub fn clock(time: Timestamp) -> String {
    paint(DIM, local(time, "%H:%M:%S"))
}

/// What came back, its verdict and how long it took.
pub fn ending(attempt: &Attempt) -> Vec<String> {
    let latency = attempt.latency_ms.map(|ms| match ms {
        ..10.0 => format!("{ms:.1}ms"),
        ..10_000.0 => format!("{ms:.0}ms"),
        _ => format!("{:.0}s", ms / 1000.0),
    });
    let parts = [attempt.outcome_text.clone(), attempt.verdict.clone(), latency];
    parts.into_iter().flatten().map(|part| plain(&part).into_owned()).collect()
}

pub fn line(attempt: &Attempt) -> String {
    let (mark, style) = mark(attempt);
    let text = [vec![plain(&attempt.text).into_owned()], ending(attempt)].concat().join(" · ");
    let text_style = match attempt.outcome {
        Outcome::Failed => RED,
        _ if attempt.supporting => DIM,
        _ => Style::new(),
    };
    let id = paint(DIM, format_args!("{:<10}", attempt.id));
    format!("{id} {} {} {}\n", clock(attempt.time), paint(style, mark), paint(text_style, text))
}

/// What the failing side said, and each note with its fix.
pub fn explanation(attempt: &Attempt, indent: usize) -> String {
    let mut text = indented(attempt.error.as_deref().unwrap_or_default(), indent);
    for note in &attempt.notes {
        let blame = match note.blame {
            Blame::Agent => "Agent",
            Blame::Client => "Client",
            Blame::Server => "Server",
            Blame::Network => "Network",
            Blame::Staple => "Staple",
        };
        text += &indented(&format!("[{blame}] {}", note.message), indent);
        if let Some(fix) = &note.fix {
            text += &format!("{:indent$}{}\n", "", paint(DIM, format_args!("→ {}", plain(fix))));
        }
    }
    text
}
