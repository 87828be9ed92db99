//! Holding traffic to a permit. While that restricts nothing, no body is touched or held back.

mod lines;
mod listing;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::StreamExt;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use http_body_util::{BodyExt, BodyStream, StreamBody};
use staple_protocol::Payload;
use staple_timeline::{Fault, FaultCode};

use crate::policy::{LivePermit, Objection, Permit, Route, unclear};
use crate::{Request, Response, reading, respond, whole};
pub use lines::LineGate;
pub use listing::hide_tools;

/// Under a filter a message is held whole to be judged, and one larger than this is refused.
const MAX_JUDGED_BYTES: usize = 64 << 20;

/// The request as it may go on, or the response that refuses it.
pub async fn admit(
    permit: &Permit,
    request: Request,
    route: Route,
) -> Result<Request, Box<Response>> {
    let refuse = |fault: Fault| Box::new(respond::fault(fault.code, fault.message));
    // A client may always end its MCP session.
    let is_goodbye = request.method() == Method::DELETE;
    if let Some(fault) = permit.switched_off().filter(|_| !is_goodbye) {
        return Err(refuse(fault));
    }
    let (mut head, body) = request.into_parts();
    head.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    let too_large = || refuse(unclear("it is larger than 64 MiB"));
    let sent = match reading::sent(body, MAX_JUDGED_BYTES).await {
        Ok(sent) => Bytes::from(sent),
        Err((StatusCode::PAYLOAD_TOO_LARGE, _)) => return Err(too_large()),
        Err(_) => return Err(respond::upload_broke().into()),
    };
    let decoded = match reading::decoded(&head.headers, whole(sent.clone()), MAX_JUDGED_BYTES).await
    {
        Ok(decoded) => decoded,
        Err((StatusCode::PAYLOAD_TOO_LARGE, _)) => return Err(too_large()),
        Err(_) => return Err(refuse(unclear("it does not decode"))),
    };
    // Any other path takes forms and the like, and is judged only when it is sent a message.
    let is_mcp = matches!(route, Route::Mcp | Route::Messages { .. });
    let may_be_message = || matches!(decoded.trim_ascii_start().first(), Some(b'{' | b'['));
    let is_judged = match route {
        Route::Allowed if may_be_message() => memchr::memmem::find(&decoded, b"method").is_some(),
        _ => is_mcp && !decoded.is_empty(),
    } || !Payload::parse(&decoded).messages().is_empty();
    let content_type =
        head.headers.get(CONTENT_TYPE).map(|t| String::from_utf8_lossy(t.as_bytes()));
    match permit.objection(&decoded).filter(|_| is_judged) {
        Some(Objection { fault, reply: Some(reply) }) if fault.code == FaultCode::ToolFiltered => {
            // This is how a server refuses an unknown tool. An HTTP+SSE client reads no such body.
            let status = if route == Route::Mcp { StatusCode::OK } else { StatusCode::FORBIDDEN };
            let mut response = respond::json(status, reply);
            response.extensions_mut().insert(fault);
            Err(Box::new(response))
        }
        Some(Objection { fault, .. }) => Err(refuse(fault)),
        None if is_judged && !content_type.as_deref().is_none_or(is_utf8) => {
            Err(refuse(unclear("it is not labelled as UTF-8")))
        }
        None => Ok(Request::from_parts(head, whole(sent))),
    }
}

fn is_utf8(content_type: &str) -> bool {
    let lower = content_type.to_ascii_lowercase().replace(['"', ' '], "");
    lower
        .split(';')
        .filter_map(|part| part.strip_prefix("charset="))
        .all(|c| c == "utf-8" || c == "utf8")
}

/// A response whose messages can be read, from a server that compresses though asked not to.
pub async fn decoded(response: Response) -> Response {
    if reading::coding_of(response.headers()).is_none() {
        return response;
    }
    let (mut head, body) = response.into_parts();
    match reading::decoded(&head.headers, body, MAX_JUDGED_BYTES).await {
        Ok(bytes) => {
            head.headers.remove(CONTENT_ENCODING);
            Response::from_parts(head, whole(bytes))
        }
        Err((_, why)) => respond::fault(FaultCode::Undecodable, why),
    }
}

/// Holds a standing stream to the permit as it changes, and ends the stream if that cannot be done.
pub fn standing(response: Response, mut permit: LivePermit) -> Response {
    let is_opaque = reading::coding_of(response.headers()).is_some();
    let response = if is_opaque { response } else { hide_tools(response, permit.clone()) };
    let barred = async move {
        let bars = |now: &Arc<Permit>| now.switched_off().is_some() || is_opaque && now.restricts();
        if permit.wait_for(bars).await.is_err() {
            std::future::pending().await
        }
    };
    response.map(|body| StreamBody::new(BodyStream::new(body).take_until(barred)).boxed_unsync())
}
