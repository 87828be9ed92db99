//! JUnit XML, which CI services show as a list of tests.

use std::time::Duration;

pub struct Case {
    pub class: String,
    pub name: String,
    pub standing: Standing,
}

pub enum Standing {
    /// With its output, which may be empty.
    Passed(String),
    Failed {
        message: String,
        detail: String,
    },
    Skipped(String),
}

pub fn write(suite: &str, time: Duration, cases: &[Case]) -> String {
    let count = |is: fn(&Standing) -> bool| cases.iter().filter(|case| is(&case.standing)).count();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"{}\" \
         tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.3}\">\n{}  \
         </testsuite>\n</testsuites>\n",
        escape(suite),
        cases.len(),
        count(|standing| matches!(standing, Standing::Failed { .. })),
        count(|standing| matches!(standing, Standing::Skipped(_))),
        time.as_secs_f64(),
        cases.iter().map(element).collect::<String>(),
    )
}

fn element(Case { class, name, standing }: &Case) -> String {
    let inside = match standing {
        Standing::Passed(output) if output.is_empty() => String::new(),
        Standing::Passed(output) => format!("<system-out>{}</system-out>", escape(output)),
        Standing::Failed { message, detail } => {
            format!("<failure message=\"{}\">{}</failure>", escape(message), escape(detail))
        }
        Standing::Skipped(why) => format!("<skipped message=\"{}\"/>", escape(why)),
    };
    let (class, name) = (escape(class), escape(name));
    format!("    <testcase classname=\"{class}\" name=\"{name}\">{inside}</testcase>\n")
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
