//! Putting the checks of [`crate::inspect`] to each request and result as it is folded.

use staple_protocol::redact::REDACTED;
use staple_protocol::{Json, Message};

use super::rows::{Key, Row};
use super::{At, Reducer};
use crate::inspect::{headers, numbers, results};
use crate::{Blame, Direction, Note, Origin, State};

impl Reducer {
    pub(super) fn inspect_request(
        &self,
        at: At<'_>,
        row: &mut Row,
        request: &Message<'_>,
        arguments: Option<Json<'_>>,
    ) {
        let name = row.attempt.tool.clone();
        let catalog = self.catalogs.of(&row.attempt.client);
        let tool = name.as_deref().and_then(|name| catalog?.get(name));
        if row.is_modern && at.event.http_method.is_some() {
            let schema = tool
                .filter(|tool| tool.mirrors_arguments)
                .and_then(|tool| tool.member("inputSchema"));
            row.note(headers::mismatch(&at.event.headers, request, schema));
        }
        if let Some(name) = name {
            let arguments =
                arguments.filter(|arguments| !arguments.is_null()).unwrap_or(Json::EMPTY_OBJECT);
            catalog
                .iter()
                .flat_map(|catalog| catalog.check_call(&name, arguments))
                .chain(numbers::unsafe_integer(arguments, "the arguments", Blame::Agent))
                .for_each(|note| {
                    row.note(match at.event.origin {
                        // It was the user who chose these arguments, and there is no agent to
                        // advise on.
                        Origin::Playground => Note { blame: Blame::Client, fix: None, ..note },
                        _ => note,
                    })
                });
        }
    }

    /// Looks at the final result of a client's request, and fails it if clients would reject it.
    pub(super) fn inspect_result(
        &mut self,
        at: At<'_>,
        key: Key,
        result: Json<'_>,
        is_json_rpc: bool,
    ) {
        let Some(mut row) = self.rows.edit(key, at) else { return };
        let method = row.attempt.method.clone().unwrap_or_default();
        if row.attempt.detail.direction == Direction::ToClient {
            return;
        }
        let event = at.event;
        let mut rejections = Vec::from_iter(results::invalid(&method, result, row.is_modern));
        rejections.extend((!is_json_rpc).then(results::not_json_rpc));
        if event.status.is_some_and(|status| status < 300) {
            rejections.extend(headers::wrong_content_type(&event.headers, "application/json"));
        }
        if let Some(name) = row.attempt.tool.clone() {
            let tool = self.catalogs.of(&row.attempt.client).and_then(|catalog| catalog.get(&name));
            if let Some(tool) = tool.filter(|_| row.state() == State::Answered) {
                rejections.extend(tool.check_output(result.get("structuredContent")));
            }
            row.note(results::too_large(result));
        }
        row.note(
            numbers::unsafe_integer(result, "the result", Blame::Server)
                .filter(|_| !method.ends_with("/list")),
        );
        if event.withheld > 0 && row.attempt.is_testable() && result.text().contains(REDACTED) {
            row.note(Note::secret_in_result());
        }
        if method == "tools/list"
            && let Some((pages, changes)) = self.catalogs.own(row.attempt.client.clone()).add_page(
                at.seq,
                row.cursor.as_deref(),
                result,
            )
        {
            row.attempt.detail.listing = pages;
            row.note(changes);
        }
        if !rejections.is_empty() && row.state() == State::Answered {
            row.attempt.detail.state = State::Rejected;
        }
        rejections.into_iter().for_each(|note| row.note(note));
    }

    /// Tells a call that the answer which matched nothing was probably meant for it.
    pub(super) fn suspect_wrong_id(&mut self, at: At<'_>, given: Json<'_>) {
        let bare = |text: &str| text.trim_matches('"').to_owned();
        let resembles = |row: &Row| {
            row.awaited.iter().any(|(id, _)| {
                let sent = bare(id.as_str());
                sent == bare(given.text())
                    || numbers::rounded(&sent).as_deref() == Some(given.text())
            })
        };
        let is_asker = |row: &Row| {
            row.attempt.detail.direction != at.event.direction && !row.awaited.is_empty()
        };
        let in_scope: Vec<_> = self.rows.pending_where(|row| {
            row.scope.is_some() && row.scope == at.event.scope && is_asker(row)
        });
        let in_exchange =
            self.pending_in_exchange(at).find(|(_, row)| is_asker(row)).map(|(key, _)| key);
        let alike = in_scope.into_iter().find(|key| self.rows.get(*key).is_some_and(resembles));
        if let Some(mut row) = in_exchange.or(alike).and_then(|key| self.rows.edit(key, at)) {
            let blame = if at.event.direction == Direction::ToClient {
                Blame::Server
            } else {
                Blame::Client
            };
            let sent =
                row.awaited.first().map(|(id, _)| id.as_str().to_owned()).unwrap_or_default();
            row.attach(at);
            row.note(Note::wrong_id(&sent, given.text(), blame));
        }
    }
}
