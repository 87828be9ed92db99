//! Telling whether a path is an MCP endpoint, and needs a sign-in, without opening an MCP session.

use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Request, StatusCode, Uri};
use staple_edge::{Access, Caller, Edge, whole};
use staple_protocol::request;
use staple_timeline::Origin;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::reading::{self, ResponsePart};
use crate::{Client, ConnectOptions, NoHost, mirrored_headers};

const TIMEOUT: Duration = Duration::from_secs(2);
/// The JSON text of the id of every request here.
const ID: &str = r#""staple-find""#;

pub async fn answers_as_mcp(edge: Arc<Edge>, path: Uri) -> bool {
    let caller = Caller::new(Access::Verbatim, Origin::Probe);
    let meta = ConnectOptions { revision: None, is_command: false, has_roots: false }.meta();
    let discover = request(ID, "server/discover", Some(&format!(r#"{{"_meta":{meta}}}"#)));
    // Some older servers refuse `server/discover` in plain text.
    for body in [discover, request(ID, "ping", None)] {
        match timeout(TIMEOUT, is_answered(&edge, path.clone(), body, caller.clone())).await {
            Ok(Some(true)) => return true,
            Ok(_) => {}
            Err(_) => break,
        }
    }
    let client = Client::new(edge, path, caller, Arc::new(NoHost));
    matches!(timeout(TIMEOUT, client.use_legacy_transport()).await, Ok(Ok(())))
}

/// Whether a server turns away a request that has no credentials.
pub async fn demands_sign_in(edge: &Edge, path: Uri) -> bool {
    let Some(ping) = post(path, request(ID, "ping", None)) else { return false };
    let response =
        timeout(TIMEOUT, edge.call(ping, Caller::new(Access::Verbatim, Origin::Probe))).await;
    response.is_ok_and(|response| response.status() == StatusCode::UNAUTHORIZED)
}

fn post(path: Uri, body: String) -> Option<staple_edge::Request> {
    let mut request = Request::post(path)
        .header(ACCEPT, "application/json, text/event-stream")
        .header(CONTENT_TYPE, "application/json");
    request.headers_mut()?.extend(mirrored_headers(body.as_bytes(), None));
    request.body(whole(body)).ok()
}

/// Any JSON-RPC answer will do, a refusal too, and so will a demand to sign in.
async fn is_answered(edge: &Edge, path: Uri, body: String, caller: Caller) -> Option<bool> {
    let response = edge.call(post(path, body)?, caller).await;
    match response.status() {
        StatusCode::UNAUTHORIZED | StatusCode::TEMPORARY_REDIRECT => return Some(true),
        StatusCode::BAD_GATEWAY | StatusCode::METHOD_NOT_ALLOWED => return Some(false),
        _ => {}
    }
    let (sender, mut parts) = mpsc::channel(4);
    let has_message = async {
        while let Some(parts) = parts.recv().await {
            if matches!(parts, ResponsePart::Message(_)) {
                return true;
            }
        }
        false
    };
    let read = async move {
        reading::read(response, &sender).await;
        drop(sender);
        std::future::pending().await
    };
    tokio::select! {
        found = has_message => Some(found),
        never = read => never,
    }
}
