//! What a server says it can do, against what it does. Nothing here changes its state.

use staple_protocol::{Json, code};

use super::{errors, lists};
use crate::check::Need::{self, *};
use crate::check::{checks, error};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::wire::{Conversation, Reply};

checks! {
    CAPABILITY_UNDECLARED = error("capability_undeclared", &[])
        .expects("a server must declare each capability that it has, or clients never ask for it")
        .fix("Add it to capabilities, if only as {}.");
    TOOLS_UNDECLARED = error("tools_undeclared", &[Tools])
        .expects("a server that has tools must declare the tools capability")
        .fix("Add \"tools\": {} to capabilities.")
        .trips(&[ClaudeCode, VsCode]);
    CAPABILITY_BROKEN = error("capability_broken", &[])
        .expects("a server must serve the methods of each capability that it declares")
        .fix("Implement the method, or take the capability out.");
    MISSING_RESOURCE_EMPTY = error("missing_resource_empty", &[Modern, Resources])
        .expects("a resource that does not exist must get an error, and never empty contents")
        .fix("Answer with error -32602.");
}

const MISSING_RESOURCE: &str = r#"{"uri":"staple-probe://no-such-resource"}"#;
const MISSING_PROMPT: &str = r#"{"name":"staple-probe-no-such-prompt"}"#;
const COMPLETION: &str = r#"{"ref":{"type":"ref/prompt","name":"staple-probe-no-such-prompt"},"argument":{"name":"a","value":""}}"#;

pub async fn examine(talk: &mut Conversation<'_>) {
    let ledger = &talk.visit.ledger;
    for (name, need) in [("tools", Tools), ("prompts", Prompts), ("resources", Resources)] {
        examine_list(talk, name, need).await;
    }
    let declares = |talk: &Conversation, path: &[&str]| talk.capability(path).is_some();
    let is_legacy = !talk.revision.is_modern();
    if declares(talk, &["prompts"]) {
        let reply =
            try_method(talk, "prompts/get", MISSING_PROMPT, "A get of an unknown prompt").await;
        errors::advise(talk, &reply, code::INVALID_PARAMS);
    }
    if declares(talk, &["resources"]) {
        lists::gather(talk, "resources/templates/list", "resourceTemplates").await;
        read_missing_resource(talk).await;
    }
    if declares(talk, &["completions"]) {
        try_method(talk, "completion/complete", COMPLETION, "completion/complete").await;
    }
    if is_legacy && declares(talk, &["resources", "subscribe"]) {
        let method = "resources/subscribe";
        if try_method(talk, method, MISSING_RESOURCE, method).await.result().is_some() {
            talk.ask("resources/unsubscribe", MISSING_RESOURCE).await;
        }
    }
    if is_legacy && declares(talk, &["tasks", "list"]) {
        try_method(talk, "tasks/list", "{}", "tasks/list").await;
    }
    if is_legacy && declares(talk, &["logging"]) {
        // A real level might change what the server's other clients are sent.
        let (params, label) =
            (r#"{"level":"staple-probe"}"#, "A logging/setLevel with an unknown level");
        let reply = try_method(talk, "logging/setLevel", params, label).await;
        errors::advise(talk, &reply, code::INVALID_PARAMS);
    } else if let Some(proof) = talk.logged {
        let text = "The server sends log messages, and does not declare logging";
        ledger.fail(&CAPABILITY_UNDECLARED, Seen::new(text, proof).about("logging"));
    }
}

async fn examine_list(talk: &mut Conversation<'_>, name: &'static str, need: Need) {
    let (ledger, is_declared) = (&talk.visit.ledger, talk.capability(&[name]).is_some());
    let method = format!("{name}/list");
    let listing = lists::gather(talk, &method, name).await;
    let (reply, count) = (&listing.first, listing.items.len());
    if !reply.is_telling() {
        return;
    }
    ledger.finds(need, count > 0 || is_declared && (name != "tools" || reply.result().is_none()));
    if is_declared {
        let broken = reply.result().is_none().then(|| reply.seen().about(&method));
        ledger.judge(&CAPABILITY_BROKEN, broken);
    }
    let undeclared = (!is_declared && count > 0).then(|| {
        let text = format!("{method} lists some, though the capabilities have no {name}");
        Seen::new(text, reply.proof()).about(name)
    });
    ledger.judge(
        if name == "tools" { &TOOLS_UNDECLARED } else { &CAPABILITY_UNDECLARED },
        undeclared,
    );
    match name {
        "tools" if reply.result().is_some() || !is_declared => {
            lists::examine_tools(talk, &listing).await
        }
        "resources" => lists::examine_resources(talk, &listing),
        _ => {}
    }
}

/// Sends a request that any error will do for, except the one that says there is no such method.
async fn try_method(talk: &mut Conversation<'_>, method: &str, params: &str, label: &str) -> Reply {
    let draft = talk.draft(method, params).labelled(label);
    let mut reply = talk.send(draft).await;
    let is_missing = reply.error_code() == Some(code::METHOD_NOT_FOUND);
    if is_missing {
        talk.visit.ledger.fail(&CAPABILITY_BROKEN, reply.seen().about(method));
        // That is the whole of the fault, so its code is not judged as well.
        reply.answer = None;
    }
    reply
}

async fn read_missing_resource(talk: &mut Conversation<'_>) {
    let label = "A read of a missing resource";
    let reply = try_method(talk, "resources/read", MISSING_RESOURCE, label).await;
    if !talk.revision.is_modern() {
        // 2026-07-28 changed the code, and servers of both eras use the new one in each.
        if reply.error_code() != Some(code::INVALID_PARAMS) {
            errors::advise(talk, &reply, code::RESOURCE_NOT_FOUND);
        }
        return;
    }
    let contents = reply.result().and_then(|result| result.get("contents")).map(Json::elements);
    let fault = contents.filter(Vec::is_empty).map(|_| "got empty contents");
    talk.visit.ledger.expect_not(&MISSING_RESOURCE_EMPTY, &reply, fault);
    if let Some(code) = reply.error_code() {
        errors::expect_exactly(talk, &reply, code == code::INVALID_PARAMS);
    }
}
