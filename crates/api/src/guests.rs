//! Keeping a tunnel's host from a guest, who could otherwise call the server behind it.
//!
//! The host is in recorded headers, in OAuth metadata and in notes, also in what was recorded long ago.
//! So it is taken out of every answer on its way to a guest, and the owner still sees it.

use axum::body::{Body, Bytes};
use axum::response::Response;
use http::header::CONTENT_LENGTH;
use http_body_util::BodyExt;
use memchr::memmem;
use staple_protocol::redact::REDACTED;
use staple_store::LABEL_CHARS;

/// `host` is the relay's own. No route splits a value between two frames of its answer.
pub fn without_labels(mut response: Response, host: &str) -> Response {
    let ending = format!(".{host}");
    response.headers_mut().remove(CONTENT_LENGTH);
    response.map(|body| {
        Body::new(body.map_frame(move |frame| frame.map_data(|data| hide_labels(&data, &ending))))
    })
}

fn hide_labels(text: &[u8], ending: &str) -> Bytes {
    let mut hidden = Vec::with_capacity(text.len());
    let mut kept = 0;
    for end in memmem::find_iter(&text.to_ascii_lowercase(), ending) {
        let start = end.checked_sub(LABEL_CHARS).filter(|start| *start >= kept);
        if let Some(start) =
            start.filter(|start| text[*start..end].iter().all(u8::is_ascii_alphanumeric))
        {
            hidden.extend_from_slice(&text[kept..start]);
            hidden.extend_from_slice(REDACTED.as_bytes());
            kept = end;
        }
    }
    hidden.extend_from_slice(&text[kept..]);
    hidden.into()
}
