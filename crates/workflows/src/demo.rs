//! The demo's scripted agent.

use std::sync::Arc;

use http::header::HOST;
use http::{HeaderMap, HeaderValue, Uri};
use staple_client::{Client, Failure, Host, NoHost};
use staple_edge::{Caller, Edge};
use staple_error::{ErrorKind, Result};
use staple_protocol::revision::Revision;

/// What it calls after listing the tools. The last one meets the shop's bug.
const CALLS: [(&str, &str); 4] = [
    ("list_menu", "{}"),
    ("get_price", r#"{"item":"espresso"}"#),
    ("place_order", r#"{"item":"espresso","quantity":1}"#),
    ("place_order", r#"{"item":"flat-white","quantity":2}"#),
];

/// Visits the demo's shop, as an agent would.
pub async fn run_demo_agent(edge: &Arc<Edge>) -> Result<()> {
    let host: Arc<dyn Host> = Arc::new(NoHost);
    let client =
        Client::new(edge.clone(), Uri::from_static("/mcp"), Caller::default(), host.clone());
    client.edit_headers(|headers| headers.insert(HOST, HeaderValue::from_static("localhost")));
    let visit = visit(&client, &host).await;
    // It leaves without a goodbye, as most agents do, so that the failed call is the last row.
    drop(client);
    visit.map_err(|cause| {
        ErrorKind::Unreachable.because(format!("The demo's agent gave up: {cause}."))
    })
}

async fn visit(client: &Client, host: &Arc<dyn Host>) -> std::result::Result<(), Failure> {
    let request = |id: usize, method: &str, params: &str| {
        staple_protocol::request(id, method, Some(params)).into()
    };
    let version = Revision::LATEST_LEGACY;
    let hello = format!(
        r#"{{"protocolVersion":"{version}","capabilities":{{}},"clientInfo":{{"name":"Demo agent","version":"1"}}}}"#
    );
    client.initialize(request(0, "initialize", &hello), host).await?;
    client.request(request(1, "tools/list", "{}"), HeaderMap::new(), host).await?;
    for (id, (tool, arguments)) in (2..).zip(CALLS) {
        let params = format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#);
        client.request(request(id, "tools/call", &params), HeaderMap::new(), host).await?;
    }
    Ok(())
}
