//! The demo's scripted agent.

use http::header::HOST;
use http::{HeaderMap, HeaderValue, Uri};
use staple_client::{Client, Failure};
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
        let mut client =
            Client::new(self.edge.clone(), Uri::from_static("/mcp"), Caller::default());
        client.headers.insert(HOST, HeaderValue::from_static("localhost"));
        let visit = visit(&mut client).await;
        // It leaves without a goodbye, as most agents do, so that the failed call is the last row.
        drop(client);
        visit.map_err(|cause| {
            ErrorKind::Unreachable.because(format!("The demo's agent gave up: {cause}."))
        })
    }
}

async fn visit(client: &mut Client) -> std::result::Result<(), Failure> {
    let request = |id: usize, method: &str, params: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#).into()
    };
    let version = Revision::LATEST_LEGACY;
    let hello = format!(
        r#"{{"protocolVersion":"{version}","capabilities":{{}},"clientInfo":{{"name":"Demo agent","version":"1"}}}}"#
    );
    client.initialize(request(0, "initialize", &hello)).await?;
    client.request(request(1, "tools/list", "{}"), HeaderMap::new()).await?;
    for (id, (tool, arguments)) in (2..).zip(CALLS) {
        let params = format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#);
        client.request(request(id, "tools/call", &params), HeaderMap::new()).await?;
    }
    Ok(())
}
