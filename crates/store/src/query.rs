//! Which of a session's rows are wanted.

use aho_corasick::AhoCorasick;
use jiff::Timestamp;
use staple_timeline::{Attempt, Cause, CauseId, Origin, Outcome};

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
    pub since: Option<Timestamp>,
    /// The problem that the row belongs to.
    pub cause: Option<CauseId>,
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
            && self.since.is_none_or(|since| attempt.time >= since)
            && self.admits_cause_of(attempt)
    }

    /// A cause is worked out from a row, so SQL cannot select by it.
    pub(crate) fn admits_cause_of(&self, attempt: &Attempt) -> bool {
        self.cause.is_none() || self.cause == Cause::of(attempt).map(|cause| cause.id)
    }

    /// Whether finding a page may mean reading far more rows than it holds.
    pub(crate) fn needs_scan(&self) -> bool {
        [&self.client, &self.tool, &self.method].into_iter().any(Option::is_some)
            || self.outcome.is_some()
            || self.slower_than_us.is_some()
            || self.since.is_some()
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
        // ASCII matches in either case, so it is the first other letter that may be a capital.
        let lower = text.to_lowercase();
        let (ascii, rest) =
            lower.split_at(lower.find(|letter: char| !letter.is_ascii()).unwrap_or(0));
        let mut capitalised = ascii.to_owned();
        capitalised
            .extend(rest.chars().take(1).flat_map(char::to_uppercase).chain(rest.chars().skip(1)));
        let mut spellings = vec![text.to_owned(), lower, text.to_uppercase(), capitalised];
        // A tree lays JSON out in its own way, which a message need not share.
        let laid_out = spellings.iter().flat_map(|text| layouts(text));
        spellings.extend(laid_out.collect::<Vec<_>>());
        let in_ascii = spellings.iter().map(|text| to_ascii(text));
        spellings.extend(in_ascii.collect::<Vec<_>>());
        // Twice, for JSON that is itself the text of a content block.
        for _ in 0..2 {
            let escaped = spellings.iter().flat_map(|text| [escape(text), to_ascii(&escape(text))]);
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

/// Text as it stands inside a JSON string.
fn escape(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}

/// Python escapes all but ASCII, and JavaScript does not.
fn to_ascii(text: &str) -> String {
    let spell = |unit: u16| match char::from_u32(unit.into()).filter(char::is_ascii) {
        Some(character) => character.to_string(),
        None => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(spell).collect()
}

/// A piece of JSON without spaces after its colons and commas, as JavaScript writes it, and with them, as
/// Python does.
fn layouts(text: &str) -> [String; 2] {
    let tight = text.replace("\": ", "\":").replace(", \"", ",\"");
    let spaced = tight.replace("\":", "\": ").replace(",\"", ", \"");
    [tight, spaced]
}
