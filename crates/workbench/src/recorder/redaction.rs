//! Which parts of an event are redacted.
//!
//! Tool arguments and results are kept as they are, so an MCP message is touched only where it is
//! an error, which may quote the credential that it refuses.

use memchr::memmem;
use staple_protocol::Payload;
use staple_protocol::redact::Redactor;
use staple_timeline::{Event, EventKind};

pub fn redact(redactor: &mut Redactor, event: &mut Event) {
    let path = event.path.as_deref().and_then(|path| {
        let by_name = redactor.url(path);
        let by_value = redactor.text(by_name.as_deref().unwrap_or(path).as_bytes());
        by_value.and_then(|bytes| String::from_utf8(bytes).ok()).or(by_name)
    });
    let headers = redactor.headers(&event.headers);
    let is_refusal = event.status.is_some_and(|status| status >= 400);
    let is_endpoint =
        event.sse.as_ref().is_some_and(|sse| sse.event.as_deref() == Some("endpoint"));
    let body = match event.kind {
        _ if event.body.is_empty() => None,
        EventKind::Message | EventKind::Handshake if is_json_rpc(event) => {
            (is_refusal || is_error(event)).then(|| redactor.text(&event.body)).flatten()
        }
        EventKind::StreamEvent if is_endpoint => {
            str::from_utf8(&event.body).ok().and_then(|url| redactor.url(url)).map(Vec::from)
        }
        // An HTTP body on the MCP path that is not MCP may be OAuth that went to the wrong place.
        EventKind::Message if !event.headers.is_empty() => redactor.body(&event.body),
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

/// Few results have the word near their start, so few are parsed to find out.
fn is_error(event: &Event) -> bool {
    let start = &event.body[..event.body.len().min(96)];
    memmem::find(start, b"\"error\"").is_some()
        && Payload::parse(&event.body)
            .messages()
            .iter()
            .all(|message| message.error_code().is_some())
}

/// Nearly every message shows what it is by how it begins, and one that was cut has only that.
fn is_json_rpc(event: &Event) -> bool {
    let begins = |start: &[u8]| event.body.starts_with(start);
    begins(b"{\"jsonrpc\":")
        || begins(b"{\"result\":")
            && (event.cut
                || event.body.ends_with(b"}")
                    && memmem::rfind(&event.body, b"\"jsonrpc\"").is_some())
        || event.cut && begins(b"{")
        || !Payload::parse(&event.body).messages().is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_kept_in_a_message_and_taken_out_of_a_log_line_that_quotes_one() {
        let message = r#"{"id":1,"result":"planted","jsonrpc":"2.0"}"#;
        for (line, is_kept) in [
            (message.to_owned(), true),
            (format!("[debug] sent {message}"), false),
            (format!(r#"{{"level":30,"sent":{message}}}"#), false),
        ] {
            let (mut redactor, mut event) =
                (Redactor::default(), Event { body: line.clone().into(), ..Event::default() });
            redactor.learn("planted");
            redact(&mut redactor, &mut event);
            assert_eq!(
                (event.body == line.as_bytes(), event.redacted),
                (is_kept, !is_kept),
                "{line}"
            );
        }
    }
}
