//! Which of a session's rows are wanted.

use aho_corasick::AhoCorasick;
use staple_timeline::{Attempt, Origin, Outcome};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// Every row but the probe's.
    #[default]
    Activity,
    Problems,
    Everything,
}

/// A row has to meet every part that is given.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub filter: Filter,
    pub client: Option<String>,
    pub tool: Option<String>,
    pub method: Option<String>,
    pub outcome: Option<Outcome>,
    pub slower_than_us: Option<u64>,
    /// Text in any of the row's payloads.
    pub text: Option<Needle>,
}

impl From<Filter> for Query {
    fn from(filter: Filter) -> Self {
        Self { filter, ..Self::default() }
    }
}

impl Query {
    /// Whether a row meets all but `text`, which is not in the row.
    pub(crate) fn admits(&self, attempt: &Attempt) -> bool {
        let is = |wanted: &Option<String>, actual: Option<&str>| {
            wanted.is_none() || wanted.as_deref() == actual
        };
        let is_slower = |least: u64| attempt.latency_us.is_some_and(|latency| latency > least);
        let passes_filter = match self.filter {
            Filter::Activity => attempt.origin != Origin::Probe,
            Filter::Problems => attempt.is_problem(),
            Filter::Everything => true,
        };
        passes_filter
            && is(&self.client, attempt.client.as_deref())
            && is(&self.tool, attempt.tool.as_deref())
            && is(&self.method, attempt.method.as_deref())
            && self.outcome.is_none_or(|outcome| outcome == attempt.outcome())
            && self.slower_than_us.is_none_or(is_slower)
    }

    /// Whether finding a page may mean reading far more rows than it holds.
    pub(crate) fn needs_scan(&self) -> bool {
        [&self.client, &self.tool, &self.method].into_iter().any(Option::is_some)
            || self.outcome.is_some()
            || self.slower_than_us.is_some()
            || self.text.is_some()
    }
}

/// Text to look for in stored bytes, whatever its case and however JSON has escaped it.
#[derive(Clone, Debug)]
pub struct Needle(AhoCorasick);

impl Needle {
    /// `None` for text that is blank.
    pub fn new(text: &str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| !text.is_empty())?;
        let mut capitalised = text.chars().take(1).flat_map(char::to_uppercase).collect::<String>();
        capitalised.extend(text.chars().skip(1).flat_map(char::to_lowercase));
        let mut spellings =
            vec![text.to_owned(), text.to_lowercase(), text.to_uppercase(), capitalised];
        // Twice, for JSON that is itself the text of a content block.
        for _ in 0..2 {
            let escaped =
                spellings.iter().flat_map(|text| [escape(text, false), escape(text, true)]);
            spellings.extend(escaped.collect::<Vec<_>>());
        }
        spellings.iter_mut().for_each(|spelling| spelling.make_ascii_lowercase());
        spellings.sort_unstable();
        spellings.dedup();
        AhoCorasick::builder().ascii_case_insensitive(true).build(spellings).ok().map(Self)
    }

    pub(crate) fn is_in(&self, bytes: &[u8]) -> bool {
        self.0.is_match(bytes)
    }
}

/// Text as it stands inside a JSON string. Python escapes all but ASCII, and JavaScript does not.
fn escape(text: &str, to_ascii: bool) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    let spell = |character: char| match to_ascii && !character.is_ascii() {
        true => character
            .encode_utf16(&mut [0; 2])
            .iter()
            .map(|unit| format!("\\u{unit:04x}"))
            .collect(),
        false => character.to_string(),
    };
    quoted[1..quoted.len() - 1].chars().map(spell).collect()
}
