//! The checks, by area, and the order in which a server is put through them.

mod capabilities;
mod door;
mod errors;
mod issuer;
mod lists;
pub mod messages;
mod modern;
pub mod opening;
mod schemas;
mod sessions;
mod sign_in;
mod stdio;
pub mod streams;
mod tools;
mod versions;

use staple_edge::is_loopback;
use staple_protocol::revision::Revision;

pub use self::door::FOREIGN_HOST;
use crate::check::{Check, Need};
use crate::visit::Visit;
use crate::wire::Conversation;
use crate::{CheckDescription, Transport};
use opening::Greeting;

pub const AREAS: &[(&str, &[Check])] = &[
    ("Getting through", opening::CHECKS),
    ("Version negotiation", versions::CHECKS),
    ("2026-07-28", modern::CHECKS),
    ("Messages", messages::CHECKS),
    ("Errors and notifications", errors::CHECKS),
    ("Capabilities", capabilities::CHECKS),
    ("Lists and pages", lists::CHECKS),
    ("Tools", tools::CHECKS),
    ("Tool schemas", schemas::CHECKS),
    ("Paths, Host, Origin and CORS", door::CHECKS),
    ("MCP sessions", sessions::CHECKS),
    ("Streams", streams::CHECKS),
    ("Sign-in", sign_in::CHECKS),
    ("The authorization server", issuer::CHECKS),
    ("stdio", stdio::CHECKS),
];

/// Every check that the probe makes.
pub fn catalog() -> Vec<CheckDescription> {
    AREAS.iter().flat_map(|(area, all)| all.iter().map(|check| check.describe(area))).collect()
}

/// What could upset a server comes after what could not, so that it masks as little as possible.
pub async fn examine(visit: &Visit) {
    let (ledger, url) = (&visit.ledger, visit.url());
    ledger.finds(Need::Url, url.is_some());
    ledger.finds(Need::Command, url.is_none());
    ledger.finds(Need::Loopback, url.is_some_and(|url| url.host_str().is_some_and(is_loopback)));
    ledger.finds(Need::AgentUrl, visit.probe.agent_url.is_some());
    ledger.finds(Need::PublicUrl, visit.probe.external_url.is_some());
    ledger.finds(Need::Credentials, visit.probe.credentials.authenticate());

    let Some(Greeting { conversation, reply: hello }) = opening::find_way_in(visit).await else {
        return;
    };
    if opening::wants_sign_in(visit, &hello) {
        door::examine(&mut door::Door::Shut(visit, hello.status())).await;
        return sign_in::examine(visit, None).await;
    }
    let mut is_legacy = conversation.is_some();
    if let Some(conversation) = conversation {
        examine_legacy(conversation).await;
    }
    let (discovery, mut modern) = modern::discover(visit).await;
    if !is_legacy && modern.is_none() && hello.error().is_some() {
        let older = versions::find_older(visit, &hello).await;
        is_legacy = older.is_some();
        if let Some(conversation) = older {
            examine_legacy(conversation).await;
        }
    }
    if !is_legacy && modern.is_none() {
        return opening::explain(visit, &hello);
    }
    opening::got_through(visit);
    ledger.finds(Need::Legacy, is_legacy);
    ledger.finds(Need::ModernOnly, !is_legacy);
    ledger.finds(Need::Sessions, false);

    modern::judge_discovery(visit, &discovery, modern.is_some());
    if let Some(mut conversation) = modern.take() {
        modern::examine(&mut conversation, (!is_legacy).then_some(&hello)).await;
        examine_era(conversation, !is_legacy).await;
    }
    if is_legacy {
        versions::examine(visit).await;
    }
    modern::judge_claims(visit, &discovery);
    if visit.transport() != Transport::Stdio {
        errors::end_with_bad_json(visit, is_legacy).await;
    }
}

async fn examine_legacy(mut conversation: Conversation<'_>) {
    errors::ping(&mut conversation).await;
    examine_era(conversation, true).await;
}

/// What is asked once in each era. The front door is the same for both, and is tried in the first.
async fn examine_era(mut conversation: Conversation<'_>, is_first: bool) {
    let (visit, talk) = (conversation.visit, &mut conversation);
    capabilities::examine(talk).await;
    streams::examine(talk).await;
    if is_first && visit.transport() != Transport::Stdio {
        door::examine(&mut door::Door::Open(talk)).await;
        sign_in::examine(visit, Some(talk)).await;
    }
    errors::examine(talk).await;
    if talk.revision != Revision::July2026 {
        sessions::examine(talk).await;
    }
    if visit.transport() == Transport::Stdio {
        errors::send_bad_json(talk).await;
    }
    sessions::end(talk).await;
    stdio::close_stdin(talk).await;
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::fmt::Write;

    use super::*;
    use crate::Severity;

    const LIST_BEGINS: &str = "<!-- Generated: UPDATE_DOCS=1 cargo test --workspace manual -->\n";

    #[test]
    fn each_check_has_a_code_of_its_own_a_rule_and_a_fix() {
        let mut codes = HashSet::new();
        for check in AREAS.iter().flat_map(|(_, checks)| *checks) {
            assert!(codes.insert(check.code), "{}", check.code);
            assert!(!check.expects.is_empty() && !check.expects.ends_with('.'), "{}", check.code);
            assert!(check.fix.ends_with('.'), "{}", check.code);
            assert!(check.severity != Severity::Info || check.clients.is_empty(), "{}", check.code);
        }
    }

    #[test]
    fn the_manual_lists_the_checks_as_they_are() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/checks.md");
        let committed = std::fs::read_to_string(path).unwrap();
        let mut current = committed.split(LIST_BEGINS).next().unwrap().to_owned() + LIST_BEGINS;
        for checks in catalog().chunk_by(|left, right| left.area == right.area) {
            let head = "| Code | Severity | Rule | Known to trip |\n|---|---|---|---|";
            writeln!(current, "\n## {}\n\n{head}", checks[0].area).unwrap();
            for CheckDescription { code, severity, rule, clients, source, .. } in checks {
                let severity = format!("{severity:?}").to_lowercase();
                let source = source.iter().map(|url| format!(" ([report]({url}))"));
                let clients = clients.join(", ") + &source.collect::<String>();
                writeln!(current, "| `{code}` | {severity} | {rule} | {clients} |").unwrap();
            }
        }
        if std::env::var_os("UPDATE_DOCS").is_some() {
            return std::fs::write(path, current).unwrap();
        }
        assert!(committed == current, "run `UPDATE_DOCS=1 cargo test --workspace manual`");
    }
}
