//! Offering old, current and invented versions, and a brief check under each version that is
//! agreed.

use futures_util::future::join_all;
use staple_protocol::revision::Revision;

use super::opening::{Handshake, INVENTED, agreed, shake_hands};
use super::{errors, lists, stdio};
use crate::Transport;
use crate::catalog::versions::*;
use crate::check::Need;
use crate::connection::Connection;
use crate::context::Context;
use crate::wire::{NoAnswer, Reply};

/// Connects under the newest older revision that the server accepts, after it has refused the
/// latest.
pub async fn find_older<'a>(context: &'a Context, refusal: &Reply) -> Option<Connection<'a>> {
    for revision in Revision::ALL.into_iter().rev().filter(|r| *r < Revision::LATEST_LEGACY) {
        if let Some(connection) = shake_hands(context, revision.name(), false).await.connection {
            context.ledger.fail(&VERSION_REFUSED, refusal.failure());
            return Some(connection);
        }
    }
    None
}

pub async fn examine(context: &Context) {
    let ledger = &context.ledger;
    let is_settled = |revision: &Revision| {
        *revision == Revision::LATEST_LEGACY || (revision.is_modern() && ledger.has(Need::Modern))
    };
    let others = Revision::ALL.into_iter().filter(|revision| !is_settled(revision));
    let offers: Vec<_> = others.map(Revision::name).chain([INVENTED]).collect();
    let mut replies = Vec::new();
    if context.transport() == Transport::Stdio {
        // Child processes are slow to start, so they start together. The last gets a bare
        // environment.
        replies = join_all(offers.iter().map(|o| offer(context, o, *o == INVENTED))).await;
        for (version, reply) in offers.iter().zip(&mut replies) {
            *reply = retry_alone(context, version, reply.take()).await;
        }
    } else {
        for version in &offers {
            replies.push(offer(context, version, false).await);
        }
    }
    let replies: Vec<_> =
        offers.into_iter().zip(replies).filter_map(|(o, r)| Some((o, r?))).collect();
    for (version, reply) in &replies {
        // A server of both eras may refuse an initialize for 2026-07-28, to make the client
        // discover it.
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
        ledger.judge(&VERSION_ALWAYS_NEWEST, never_yields.then(|| reply.shows(text)));
    }
    let speaks = |revision: Revision| {
        ledger.with_server(|server| server.revisions.iter().any(|name| name == revision.name()))
    };
    ledger.detect(Need::Batches, speaks(Revision::March2025));
}

/// Offers a version and, if the server agrees to it, checks the server briefly under it.
async fn offer(context: &Context, version: &str, bare_environment: bool) -> Option<Reply> {
    let Handshake { connection, reply } = shake_hands(context, version, bare_environment).await;
    if let Some(mut connection) = connection {
        let was_agreed = connection.revision.name() == version;
        // A server that echoes any version has not really claimed to speak this one.
        let is_claimed = !connection.revision.is_modern() || !echoes_anything(context).await;
        if was_agreed && is_claimed {
            context.ledger.detect(Need::Modern, connection.revision.is_modern());
            lists::first_page_of_tools(&mut connection).await;
        }
        if was_agreed && connection.revision == Revision::March2025 {
            errors::send_batch(&mut connection).await;
        }
        connection.close().await;
    }
    Some(reply)
}

async fn echoes_anything(context: &Context) -> bool {
    let Handshake { connection, reply } = shake_hands(context, INVENTED, false).await;
    if let Some(connection) = connection {
        connection.close().await;
    }
    agreed(&reply).as_deref() == Some(INVENTED)
}

/// Retries a child that died, since the cause may have been its siblings or its bare environment.
async fn retry_alone(context: &Context, version: &str, first: Option<Reply>) -> Option<Reply> {
    let died = |reply: &Option<Reply>| {
        reply.as_ref().is_some_and(|reply| matches!(reply.no_answer, Some(NoAnswer::Exited(_))))
    };
    let is_bare = version == INVENTED;
    let alone = if died(&first) { offer(context, version, is_bare).await } else { first };
    if is_bare && died(&alone) {
        let with_environment = offer(context, version, false).await;
        let death = if died(&with_environment) { None } else { alone.as_ref() };
        stdio::judge_environment(context, death);
        return with_environment;
    }
    if is_bare {
        stdio::judge_environment(context, None);
    }
    alone
}
