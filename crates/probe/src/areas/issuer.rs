//! The second half of OAuth discovery: each authorization server's metadata.

use staple_client::oauth;
use staple_protocol::Json;
use url::Url;

use super::sign_in::{document, first_document};
use crate::check::Need::{self, OAuth, SignIn};
use crate::check::{Check, checks, error, info, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Miss, Reply, quote};

const NEEDS: &[Need] = &[Need::Url, SignIn, OAuth];

checks! {
    ISSUER_METADATA_MISSING = error("issuer_metadata_missing", NEEDS)
        .expects("an authorization server must publish OAuth or OpenID Connect metadata")
        .fix("List the issuer itself in authorization_servers, and serve \
              /.well-known/oauth-authorization-server there.")
        .trips(&[Every]);
    ISSUER_MISMATCH = error("issuer_mismatch", NEEDS)
        .expects("an issuer must be spelled alike in both documents, down to a trailing slash")
        .fix("Copy the metadata's issuer into authorization_servers exactly.")
        .trips(&[ClaudeAi, Grok])
        .source("https://github.com/modelcontextprotocol/python-sdk/issues/1919");
    ISSUER_METADATA_INVALID = error("issuer_metadata_invalid", NEEDS)
        .expects("the metadata must give authorization_endpoint and token_endpoint, and have code \
                  among response_types_supported")
        .fix("Add what is missing.")
        .trips(&[Every]);
    PKCE_MISSING = error("pkce_missing", NEEDS)
        .expects("code_challenge_methods_supported must have S256, or clients must refuse to go on")
        .fix("Support PKCE, and say so in the metadata.");
    ISSUER_INSECURE = error("issuer_insecure", NEEDS)
        .expects("an authorization server's URLs must be https, unless they are on this machine")
        .fix("Use https. Behind a proxy, honour X-Forwarded-Proto when you build them.");
    REGISTRATION_MISSING = warning("registration_missing", NEEDS)
        .expects("an authorization server should let a new client in, or each user has to enter \
                  a client id by hand")
        .fix("Support Client ID Metadata Documents, or dynamic client registration.")
        .trips(&[ClaudeAi, ClaudeCode]);
    CLIENT_METADATA_UNSUPPORTED = info("client_metadata_unsupported", NEEDS)
        .expects("an authorization server should support Client ID Metadata Documents, which \
                  replace dynamic registration")
        .fix("Support them, and set client_id_metadata_document_supported.");
    ISS_UNADVERTISED = info("iss_unadvertised", NEEDS)
        .expects("an authorization server should send iss with each authorization response")
        .fix("Send it, and set authorization_response_iss_parameter_supported.");
}

const MAX_ISSUERS: usize = 3;

/// `proof` is the exchange in which these issuers were named.
pub async fn examine(visit: &Visit, issuers: &[String], proof: u64) {
    let ledger = &visit.ledger;
    ledger.finds(OAuth, !issuers.is_empty());
    for issuer in issuers.iter().take(MAX_ISSUERS) {
        let Some(url) = oauth::web_url(issuer).filter(oauth::is_secure) else {
            let text = format!("authorization_servers has {}", quote(issuer));
            ledger.fail(&ISSUER_INSECURE, Seen::new(text, proof));
            continue;
        };
        let found = first_document(visit, oauth::issuer_metadata_urls(&url)).await;
        let Some((_, reply)) = found else { continue };
        match (document(&reply), &reply.miss) {
            (Some(metadata), _) => examine_metadata(visit, issuer, metadata, &reply),
            // It may be this machine that is offline, which is no fault of the server's.
            (None, Some(Miss::Unreachable(_))) if !oauth::is_local(&url) => {
                let why = "The authorization server could not be reached from here.";
                CHECKS.iter().for_each(|check| ledger.skip(check, why));
            }
            (None, _) => ledger.fail(&ISSUER_METADATA_MISSING, reply.seen().about(issuer)),
        }
    }
}

/// Under 2025-03-26 a server was its own authorization server, and had no resource metadata.
pub async fn examine_own(visit: &Visit, server: &Url) {
    let found = first_document(visit, vec![oauth::legacy_issuer_url(server)]).await;
    let Some((_, reply)) = found else { return };
    let metadata = document(&reply);
    let issuer = metadata.and_then(|metadata| metadata.get("issuer")?.as_str());
    visit.ledger.finds(OAuth, issuer.is_some());
    if let Some((metadata, issuer)) = metadata.zip(issuer) {
        examine_metadata(visit, &issuer, metadata, &reply);
    }
}

fn examine_metadata(visit: &Visit, issuer: &str, metadata: Json<'_>, reply: &Reply) {
    let judge = |check: &Check, fault: Option<String>| {
        visit.ledger.judge(check, fault.map(|text| Seen::new(text, reply.proof()).about(issuer)));
    };
    let text = |key| metadata.get(key).and_then(Json::as_str);
    let lists = |key, wanted| oauth::texts(metadata.get(key)).iter().any(|name| name == wanted);
    let says = |key| metadata.get(key).is_some_and(Json::is_true);
    let lacks = |is_lacking: bool, what: &str| {
        is_lacking.then(|| format!("The issuer's metadata lacks {what}"))
    };
    judge(&ISSUER_METADATA_MISSING, None);

    let own = text("issuer").unwrap_or_default();
    let differs = || {
        format!(
            "The metadata's issuer is {}, and authorization_servers has {}",
            quote(&own),
            quote(issuer)
        )
    };
    judge(&ISSUER_MISMATCH, (own != issuer).then(differs));

    let needed = ["authorization_endpoint", "token_endpoint"];
    let missing = needed.into_iter().find(|key| text(key).is_none());
    let missing = missing
        .or((!lists("response_types_supported", "code")).then_some("the response type code"));
    judge(&ISSUER_METADATA_INVALID, missing.and_then(|what| lacks(true, what)));
    judge(
        &PKCE_MISSING,
        lacks(!lists("code_challenge_methods_supported", "S256"), "PKCE with S256"),
    );

    let insecure = needed.into_iter().chain(["registration_endpoint"]).find_map(|key| {
        let url =
            text(key).filter(|url| !oauth::web_url(url).is_some_and(|u| oauth::is_secure(&u)))?;
        Some(format!("{key} is {}", quote(&url)))
    });
    judge(&ISSUER_INSECURE, insecure);

    let (registers, reads_documents) =
        (text("registration_endpoint").is_some(), says("client_id_metadata_document_supported"));
    judge(&REGISTRATION_MISSING, lacks(!registers && !reads_documents, "any way to register"));
    let flag = "client_id_metadata_document_supported";
    judge(&CLIENT_METADATA_UNSUPPORTED, lacks(registers && !reads_documents, flag));
    let flag = "authorization_response_iss_parameter_supported";
    judge(&ISS_UNADVERTISED, lacks(!says(flag), flag));
}
