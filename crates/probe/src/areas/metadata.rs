//! Fetching OAuth metadata documents.

use http::Method;
use http::header::ACCEPT;
use staple_protocol::Json;
use url::Url;

use crate::context::Context;
use crate::wire::{Reply, RequestBuilder};

/// The first URL that answers with a JSON object, or else the first URL tried, with its reply.
pub async fn first_document(context: &Context, candidates: Vec<Url>) -> Option<(Url, Reply)> {
    let mut first = None;
    for url in candidates {
        let reply = get(context, &url).await;
        if document(&reply).is_some() {
            return Some((url, reply));
        }
        first.get_or_insert((url, reply));
    }
    first
}

pub fn document(reply: &Reply) -> Option<Json<'_>> {
    Json::parse(reply.text.as_bytes())
        .filter(|json| json.is_object() && reply.exchange.is_success())
}

/// A request for a metadata document. Metadata is public, so no credentials are sent.
pub fn draft(context: &Context, url: &Url) -> RequestBuilder {
    let shown = &url[..url::Position::AfterPath];
    let draft = RequestBuilder::bare(
        context,
        Method::GET,
        format!("GET {}", staple_timeline::excerpt(shown, 200)),
    );
    draft
        .anonymous(context)
        .header(ACCEPT, "application/json")
        .to(url.as_str().parse().unwrap_or_default())
}

/// Fetches a document, following up to three redirects as clients do.
pub async fn get(context: &Context, url: &Url) -> Reply {
    let mut url = url.clone();
    for _ in 0..3 {
        let reply = context.fetch(draft(context, &url)).await;
        let location = reply.exchange.header(http::header::LOCATION);
        match location.and_then(|location| url.join(&location).ok()) {
            Some(next) if !reply.exchange.is_success() => url = next,
            _ => return reply,
        }
    }
    context.fetch(draft(context, &url)).await
}
