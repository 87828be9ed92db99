//! Offering old, current and invented versions, and a first look under each one that is agreed.

use futures_util::future::join_all;
use staple_protocol::Json;
use staple_protocol::revision::Revision;

use super::opening::{Greeting, greet};
use super::{errors, lists, stdio};
use crate::Transport;
use crate::check::Need::*;
use crate::check::{checks, error, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Conversation, Miss, Reply, quote};

checks! {
    VERSION_REFUSED = error("version_refused", &[Legacy])
        .expects("a server must answer a version that it lacks with one that it has")
        .fix("Answer initialize with a result that names your own newest version, and leave it \
              to the client to disconnect.")
        .trips(&[ClaudeCode])
        .source("https://github.com/sickn33/agentic-awesome-skills/issues/1003");
    VERSION_ECHOED = error("version_echoed", &[Legacy])
        .expects("a server must agree only to a version that it supports")
        .fix("Repeat the offered version only if it is on your list. Otherwise name your newest.")
        .source("https://github.com/pgEdge/pgedge-postgres-mcp/issues/212");
    VERSION_UNKNOWN = error("version_unknown", &[Legacy])
        .expects("protocolVersion must name a revision of MCP")
        .fix("Name a revision such as 2025-11-25, and put your server's own version in serverInfo.")
        .trips(&[TypeScriptSdk]);
    VERSION_ALWAYS_NEWEST = warning("version_always_newest", &[Legacy])
        .expects("a server should agree to an older revision, or clients that know no newer one \
                  disconnect")
        .fix("Repeat the offered version whenever you can serve it.")
        .trips(&[Junie])
        .source("https://github.com/jonnyzzz/mcp-steroid/issues/482");
}

const INVENTED: &str = "2099-01-01";

/// Judges the version in an `initialize` result.
pub fn vet_agreement(visit: &Visit, offer: &str, reply: &Reply) {
    let Some(agreed) = agreed(reply) else { return };
    let (ledger, revision) = (&visit.ledger, Revision::named(&agreed));
    let seen = |text: String| Seen::new(format!("{} {text}", reply.label), reply.proof());
    if offer == INVENTED {
        let echoed = || seen("was agreed to, though there is no such revision".into());
        ledger.judge(&VERSION_ECHOED, (agreed == offer).then(echoed));
    }
    let unknown = || seen(format!("was answered with the version {}", quote(&agreed)));
    ledger.judge(&VERSION_UNKNOWN, (revision.is_none() && agreed != INVENTED).then(unknown));
    if revision.is_some_and(|revision| !revision.is_modern()) {
        ledger.describe(|server| server.revisions.push(agreed));
    }
}

/// The newest revision that a server accepts, after it has refused the newest of all.
pub async fn find_older<'a>(visit: &'a Visit, refusal: &Reply) -> Option<Conversation<'a>> {
    for revision in Revision::ALL.into_iter().rev().filter(|r| *r < Revision::LATEST_LEGACY) {
        if let Some(conversation) = greet(visit, revision.name(), false).await.conversation {
            visit.ledger.fail(&VERSION_REFUSED, refusal.seen());
            return Some(conversation);
        }
    }
    None
}

pub async fn examine(visit: &Visit) {
    let ledger = &visit.ledger;
    let is_settled = |revision: &Revision| {
        *revision == Revision::LATEST_LEGACY || revision.is_modern() && ledger.has(Modern)
    };
    let others = Revision::ALL.into_iter().filter(|revision| !is_settled(revision));
    let offers: Vec<_> = others.map(Revision::name).chain([INVENTED]).collect();
    let mut replies = Vec::new();
    if visit.transport() == Transport::Stdio {
        // Children are slow to start, so they do it together. The last has a bare environment.
        replies = join_all(offers.iter().map(|o| offer(visit, o, *o == INVENTED))).await;
        for (version, reply) in offers.iter().zip(&mut replies) {
            *reply = retry_alone(visit, version, reply.take()).await;
        }
    } else {
        for version in &offers {
            replies.push(offer(visit, version, false).await);
        }
    }
    let replies: Vec<_> =
        offers.into_iter().zip(replies).filter_map(|(o, r)| Some((o, r?))).collect();
    for (version, reply) in &replies {
        // A server of both eras may well point a client that knows the newer one towards it.
        if Revision::named(version) != Some(Revision::July2026) {
            ledger.expect(&VERSION_REFUSED, reply, reply.result().is_some());
        }
    }
    let older = || replies.iter().filter(|(offer, _)| *offer < Revision::LATEST_LEGACY.name());
    let answers: Vec<_> = older().filter_map(|(_, reply)| Some((agreed(reply)?, reply))).collect();
    let is_newer = |name: &String| Revision::named(name) >= Some(Revision::June2025);
    if let Some((first, reply)) = answers.first() {
        let never_yields = is_newer(first)
            && answers.len() > 1
            && answers.iter().all(|(agreed, _)| agreed == first);
        let text = format!("Every initialize was answered with {first}, whatever it offered");
        ledger.judge(&VERSION_ALWAYS_NEWEST, never_yields.then(|| Seen::new(text, reply.proof())));
    }
    let speaks = |revision: Revision| {
        ledger.describe(|server| server.revisions.iter().any(|name| name == revision.name()))
    };
    ledger.finds(Batches, speaks(Revision::March2025));
}

/// Offers a version, and if it is agreed to, has a first look at the server under it.
async fn offer(visit: &Visit, version: &str, bare_environment: bool) -> Option<Reply> {
    let Greeting { conversation, reply } = greet(visit, version, bare_environment).await;
    if let Some(mut conversation) = conversation {
        let was_agreed = conversation.revision.name() == version;
        // One that agrees to anything at all has claimed nothing by it.
        let is_claimed = !conversation.revision.is_modern() || !echoes_anything(visit).await;
        if was_agreed && is_claimed {
            visit.ledger.finds(Modern, conversation.revision.is_modern());
            lists::first_page_of_tools(&mut conversation).await;
        }
        if was_agreed && conversation.revision == Revision::March2025 {
            errors::send_batch(&mut conversation).await;
        }
        conversation.close().await;
    }
    Some(reply)
}

async fn echoes_anything(visit: &Visit) -> bool {
    let Greeting { conversation, reply } = greet(visit, INVENTED, false).await;
    if let Some(conversation) = conversation {
        conversation.close().await;
    }
    agreed(&reply).as_deref() == Some(INVENTED)
}

/// A child that died may only have minded the others, or its environment.
async fn retry_alone(visit: &Visit, version: &str, first: Option<Reply>) -> Option<Reply> {
    let died = |reply: &Option<Reply>| {
        reply.as_ref().is_some_and(|reply| matches!(reply.miss, Some(Miss::Exited(_))))
    };
    let is_bare = version == INVENTED;
    let alone = if died(&first) { offer(visit, version, is_bare).await } else { first };
    if is_bare && died(&alone) {
        let with_environment = offer(visit, version, false).await;
        stdio::judge_environment(visit, alone.as_ref().filter(|_| !died(&with_environment)));
        return with_environment;
    }
    if is_bare {
        stdio::judge_environment(visit, None);
    }
    alone
}

fn agreed(reply: &Reply) -> Option<String> {
    reply.result()?.get("protocolVersion").and_then(Json::as_str).map(Into::into)
}
