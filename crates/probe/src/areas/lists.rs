//! Paging through a list, within bounds.

use std::collections::HashSet;

use staple_client::{MAX_LIST_BYTES, MAX_PAGES};
use staple_protocol::{Json, code};
use tokio::time::Instant;
use url::Url;

use super::{errors, tools};
use crate::check::Need::*;
use crate::check::{checks, error, info, warning};
use crate::ledger::Seen;
use crate::wire::{Conversation, Reply, quote};

checks! {
    CURSOR_REPEATS = error("cursor_repeats", &[Pages])
        .expects("each page must lead on to a new one, or a client asks for ever")
        .fix("Leave nextCursor out of the last page. An empty string counts as a cursor.");
    CURSOR_REFUSED = error("cursor_refused", &[Pages])
        .expects("a server must accept a cursor that it has just given")
        .fix("Read params.cursor as you wrote nextCursor, or leave nextCursor out.");
    LIST_ENDLESS = warning("list_endless", &[Pages])
        .expects("a list should end within 1,000 pages and a few seconds, since clients fetch all \
                  of it as they connect")
        .fix("Leave nextCursor out of the last page, or make the pages larger.");
    CACHE_SCOPE_VARIES = error("cache_scope_varies", &[Modern, Pages])
        .expects("every page of one list must have the same cacheScope")
        .fix("Decide the scope once for the whole list.");
    TOOL_LIST_VARIES = info("tool_list_varies", &[Tools])
        .expects("the same tools should come in the same order, so that prompts can be cached")
        .fix("Sort the tools, or keep them in the order in which they were registered.");
    RESOURCE_URI_INVALID = error("resource_uri_invalid", &[Resources])
        .expects("a resource's uri must be an absolute URI")
        .fix("Give it a scheme, as in file:///notes.txt or app://notes.");
}

/// One list may take this many times as long as one answer.
const TIME_FACTOR: u32 = 2;

pub struct Listing {
    pub first: Reply,
    /// The JSON text of each, and the exchange that it came in.
    pub items: Vec<(String, u64)>,
    pub is_whole: bool,
}

/// Follows a list to its end. `key` is the member of each result that holds the items.
pub async fn gather(talk: &mut Conversation<'_>, method: &str, key: &str) -> Listing {
    let ledger = &talk.visit.ledger;
    let deadline = Instant::now() + talk.visit.probe.patience * TIME_FACTOR;
    let first = talk.ask(method, "{}").await;
    let (mut items, mut cursors, mut later, mut bytes) = (Vec::new(), HashSet::new(), None, 0);
    let scope = |reply: &Reply| Some(reply.result()?.get("cacheScope")?.to_string());
    let is_whole = loop {
        let page: &Reply = later.as_ref().unwrap_or(&first);
        let seen = |text: String| Seen::new(text, page.proof()).about(method);
        let Some([listed, next]) = page.result().map(|result| result.pick([key, "nextCursor"]))
        else {
            break false;
        };
        bytes += listed.map_or(0, |listed| listed.text().len());
        items.extend(
            listed.iter().flat_map(|l| l.elements()).map(|i| (i.to_string(), page.proof())),
        );
        let cursor = next.filter(|cursor| cursor.is_string());
        if ledger.finds(Pages, cursor.is_some() || later.is_some()) {
            let varies = || seen(format!("The pages of {method} differ in cacheScope"));
            ledger.judge(&CACHE_SCOPE_VARIES, (scope(page) != scope(&first)).then(varies));
        }
        let Some(cursor) = cursor else { break true };
        let repeats = !cursors.insert(cursor.to_string());
        let again = || {
            seen(format!(
                "{method} gave the cursor {} twice",
                quote(&cursor.as_str().unwrap_or_default())
            ))
        };
        ledger.judge(&CURSOR_REPEATS, repeats.then(again));
        let is_endless =
            cursors.len() >= MAX_PAGES || bytes > MAX_LIST_BYTES || Instant::now() > deadline;
        let endless =
            || seen(format!("{method} had not ended by the page that the probe stopped at"));
        ledger.judge(&LIST_ENDLESS, is_endless.then(endless));
        if repeats || is_endless {
            break repeats;
        }
        let draft = talk.draft(method, &format!(r#"{{"cursor":{cursor}}}"#));
        let next = talk.send(draft.labelled(format!("The next page of {method}"))).await;
        ledger.expect(&CURSOR_REFUSED, &next, next.result().is_some());
        later = Some(next);
    };
    if later.is_some() {
        let draft = talk.draft(method, r#"{"cursor":"staple-probe-invented"}"#);
        let reply = talk.send(draft.labelled("An invented cursor")).await;
        errors::advise(talk, &reply, code::INVALID_PARAMS);
    }
    // A list that went round in a circle gave its items twice, which is no further fault.
    if ledger.has_failed(&CURSOR_REPEATS) || ledger.has_failed(&LIST_ENDLESS) {
        let mut known = HashSet::new();
        items.retain(|(item, _)| known.insert(item.clone()));
    }
    Listing { first, items, is_whole }
}

pub async fn examine_tools(talk: &mut Conversation<'_>, listing: &Listing) {
    tools::examine(talk, listing).await;
    if listing.first.result().is_none() {
        return;
    }
    talk.harmless.get_or_insert("tools/list");
    let again = talk.ask("tools/list", "{}").await;
    let names = |reply: &Reply| {
        let tools = reply.result()?.get("tools")?.elements();
        Some(tools.iter().map(|tool| tool.get("name").map(|n| n.to_string())).collect::<Vec<_>>())
    };
    if let Some(now) = names(&again) {
        let text = "Two requests for tools/list, one after the other, got different lists";
        let seen = || Seen::new(text, listing.first.proof()).and(again.proof());
        talk.visit.ledger.judge(&TOOL_LIST_VARIES, (Some(now) != names(&listing.first)).then(seen));
    }
}

/// Under another revision the same tools are only held to that revision's schema.
pub async fn first_page_of_tools(talk: &mut Conversation<'_>) {
    if talk.capability(&["tools"]).is_some() {
        talk.ask("tools/list", "{}").await;
    }
}

pub fn examine_resources(talk: &Conversation<'_>, listing: &Listing) {
    let invalid = listing.items.iter().filter_map(|(text, proof)| {
        let uri = Json::parse(text.as_bytes())?.get("uri")?.as_str()?;
        let is_relative = Url::parse(&uri) == Err(url::ParseError::RelativeUrlWithoutBase);
        is_relative
            .then(|| Seen::new(format!("resources/list gives the uri {}", quote(&uri)), *proof))
    });
    talk.visit.ledger.judge(&RESOURCE_URI_INVALID, invalid);
}
