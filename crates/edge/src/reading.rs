//! Reading a body whole, where a message cannot be passed on as it comes.

use http::header::CONTENT_ENCODING;
use http::{HeaderMap, StatusCode};
use http_body_util::BodyExt;
use staple_protocol::coding;
use staple_protocol::lines::Capped;

use crate::Body;

/// The status to refuse with, and why.
pub type Unread = (StatusCode, String);

/// The body as it was sent.
pub async fn sent(mut body: Body, limit: usize) -> Result<Vec<u8>, Unread> {
    let mut whole = Capped::default();
    while let Some(frame) = body.frame().await {
        let frame = frame
            .map_err(|cause| (StatusCode::BAD_REQUEST, format!("The body broke off: {cause}.")))?;
        whole.extend(&frame.into_data().unwrap_or_default(), limit);
        if whole.cut {
            return Err(too_large(limit));
        }
    }
    Ok(whole.bytes)
}

/// The body with its content coding undone. The limit holds both before and after decoding.
pub async fn decoded(headers: &HeaderMap, body: Body, limit: usize) -> Result<Vec<u8>, Unread> {
    let sent = sent(body, limit).await?;
    let Some(coding) = coding_of(headers).map(str::to_owned) else { return Ok(sent) };
    let decode = move || coding::decode(&coding, &sent, limit, |_| true);
    match tokio::task::spawn_blocking(decode).await.map_err(std::io::Error::other).flatten() {
        Ok(decoded) if decoded.cut => Err(too_large(limit)),
        Ok(decoded) => Ok(decoded.bytes),
        Err(cause) => Err((StatusCode::BAD_REQUEST, format!("The body does not decode: {cause}."))),
    }
}

/// `None` for a body that is sent as it is.
pub fn coding_of(headers: &HeaderMap) -> Option<&str> {
    headers.get(CONTENT_ENCODING)?.to_str().ok().filter(|name| coding::is_encoded(name))
}

fn too_large(limit: usize) -> Unread {
    let why =
        format!("Staple has to hold this message whole, and holds up to {} MiB.", limit >> 20);
    (StatusCode::PAYLOAD_TOO_LARGE, why)
}
