//! The demo's scripted agent.

use std::sync::Arc;

use http::header::HOST;
use http::{HeaderMap, HeaderValue, Uri};
use staple_client::{Client, Failure, Host, Nobody};
use staple_edge::Caller;
use staple_protocol::revision::Revision;

use crate::{ErrorKind, Result, Up};

/// What it calls after listing the tools. The last one meets the shop's bug.
const CALLS: [(&str, &str); 4] = [
    ("list_menu", "{}"),
    ("get_price", r#"{"item":"espresso"}"#),
    ("place_order", r#"{"item":"espresso","quantity":1}"#),
    ("place_order", r#"{"item":"flat-white","quantity":2}"#),
];

impl Up {
    /// Visits the demo's shop, as an agent would.
    pub async fn run_demo_agent(&self) -> Result<()> {
        let host: Arc<dyn Host> = Arc::new(Nobody);
        let client = Client::new(
            self.edge.clone(),
            Uri::from_static("/mcp"),
            Caller::default(),
            host.clone(),
        );
        client.edit_headers(|headers| headers.insert(HOST, HeaderValue::from_static("localhost")));
        let visit = visit(&client, &host).await;
        // It leaves without a goodbye, as most agents do, so that the failed call is the last row.
        drop(client);
        visit.map_err(|cause| {
            ErrorKind::Unreachable.because(format!("The demo's agent gave up: {cause}."))
        })
    }
}

async fn visit(client: &Client, host: &Arc<dyn Host>) -> std::result::Result<(), Failure> {
    let request = |id: usize, method: &str, params: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#).into()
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
