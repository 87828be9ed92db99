//! A search of a session's rows, as the API and `staple log` take it.

use crate::problems::parse_problem_id;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_error::{ErrorKind, Result};
use staple_store::{Filter, Needle, Query};
use staple_timeline::Outcome;
use utoipa::IntoParams;

const MAX_TEXT_BYTES: usize = 1_000;

/// A row has to meet every part that is given.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Search {
    /// Only the rows that failed.
    pub problems: Option<bool>,
    /// The probe's rows too.
    pub all: Option<bool>,
    /// Text in any of a row's payloads, in either case.
    pub text: Option<String>,
    pub client: Option<String>,
    pub tool: Option<String>,
    pub method: Option<String>,
    pub outcome: Option<Outcome>,
    pub slower_than_ms: Option<f64>,
    /// Only the rows from this time on, in RFC 3339.
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
    /// Only the rows of the problem with this id.
    pub problem: Option<String>,
}

impl Search {
    /// Whether it asks for more than All or Problems.
    pub fn narrows(&self) -> bool {
        [&self.text, &self.client, &self.tool, &self.method, &self.problem]
            .into_iter()
            .any(Option::is_some)
            || self.outcome.is_some()
            || self.slower_than_ms.is_some()
            || self.since.is_some()
    }

    pub fn into_query(self) -> Result<Query> {
        if self.text.as_ref().is_some_and(|text| text.len() > MAX_TEXT_BYTES) {
            return Err(ErrorKind::Invalid
                .because(format!("Search for at most {MAX_TEXT_BYTES} bytes of text.")));
        }
        if self.slower_than_ms.is_some_and(|ms| !ms.is_finite() || ms < 0.0) {
            return Err(ErrorKind::Invalid
                .because("slower_than_ms is a number of milliseconds, from 0 up."));
        }
        let given = |name: Option<String>| name.filter(|name| !name.is_empty());
        let cause = given(self.problem)
            .map(|id| parse_problem_id(&id))
            .transpose()?
            .map(|(_, cause)| cause);
        Ok(Query {
            since: self.since,
            cause,
            filter: match (self.problems, self.all) {
                _ if cause.is_some() => Filter::Problems,
                (Some(true), _) => Filter::Problems,
                (_, Some(true)) => Filter::Everything,
                _ => Filter::Activity,
            },
            text: self.text.as_deref().and_then(Needle::new),
            client: given(self.client),
            tool: given(self.tool),
            method: given(self.method),
            outcome: self.outcome,
            slower_than_us: self.slower_than_ms.map(|ms| (ms * 1000.0) as u64),
        })
    }
}
