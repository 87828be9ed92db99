//! Which parts of an event are redacted.
//!
//! Tool arguments and results are kept as they are, so an MCP message is touched only where it is
//! an HTTP error, which may quote the credential that it refuses.

use staple_protocol::Payload;
use staple_protocol::redact::Redactor;
use staple_timeline::{Event, EventKind};

pub fn redact(redactor: &mut Redactor, event: &mut Event) {
    let path = event.path.as_deref().and_then(|path| redactor.url(path));
    let headers = redactor.headers(&event.headers);
    let is_refusal = event.status.is_some_and(|status| status >= 400);
    let is_endpoint =
        event.sse.as_ref().is_some_and(|sse| sse.event.as_deref() == Some("endpoint"));
    let body = match event.kind {
        _ if event.body.is_empty() => None,
        EventKind::Message | EventKind::Handshake if is_json_rpc(&event.body) => {
            is_refusal.then(|| redactor.text(&event.body)).flatten()
        }
        EventKind::StreamEvent if is_endpoint => {
            str::from_utf8(&event.body).ok().and_then(|url| redactor.url(url)).map(Vec::from)
        }
        // An HTTP body on the MCP path that is not MCP may be OAuth that went to the wrong place.
        EventKind::Message
            if !event.headers.is_empty()
                && !event.cut
                && Payload::parse(&event.body).messages().is_empty() =>
        {
            redactor.body(&event.body)
        }
        EventKind::ToolList => None,
        EventKind::Http => redactor.body(&event.body),
        _ => redactor.text(&event.body),
    };
    event.redacted |= path.is_some() || headers.is_some() || body.is_some();
    if let Some(path) = path {
        event.path = Some(path.into());
    }
    if let Some(headers) = headers {
        event.headers = headers;
    }
    if let Some(body) = body {
        event.body = body;
    }
}

/// A guess that costs no parse. It only decides whether known secrets are looked for.
fn is_json_rpc(body: &[u8]) -> bool {
    const MARK: &[u8] = b"\"jsonrpc\"";
    let start = body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(body).trim_ascii_start();
    // The member is usually first or last, and a message that was cut has only its start.
    let is_marked =
        || memchr::memmem::find(body, MARK).is_some() || start.starts_with(b"{\"result\"");
    matches!(start.first(), Some(b'{' | b'[')) && is_marked()
}
