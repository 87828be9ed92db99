//! Whose credentials and which connection a call has, against a small server on loopback.

#![cfg(test)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use staple_calling::{
    Call, CallerSpec, Calling, Channel, FailureCode, Pool, Request, Tunnels, Whose, presented_again,
};
use staple_catalog::{Catalog, McpChanges, TargetChoice, TargetName};
use staple_cluster::{Cluster, Deployment};
use staple_edge::{Carrier, Limits, Options};
use staple_recorder::Recorder;
use staple_store::{Config, InstanceId, Store};
use staple_timeline::{Event, Origin, OtherCaller, RunId};
use tempfile::TempDir;

struct NoTunnels;

impl Tunnels for NoTunnels {
    fn carrier(&self, _: &InstanceId, _: &RunId) -> Arc<dyn Carrier> {
        unreachable!("the server is a URL")
    }
}

/// Its one tool says which MCP session it was called in.
async fn start_server() -> String {
    let sessions = Arc::new(AtomicUsize::new(0));
    let answer = async move |headers: HeaderMap, Json(request): Json<Value>| {
        let reply = |result: Value| {
            Json(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }))
        };
        match request["method"].as_str().unwrap() {
            "initialize" => {
                let session =
                    [("mcp-session-id", (sessions.fetch_add(1, Relaxed) + 1).to_string())];
                let server = json!({ "name": "shop", "version": "1" });
                (session, reply(json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": server }))).into_response()
            }
            "tools/list" => reply(
                json!({ "tools": [{ "name": "session", "inputSchema": { "type": "object" } }] }),
            )
            .into_response(),
            "tools/call" => {
                let text = headers["mcp-session-id"].to_str().unwrap();
                reply(json!({ "content": [{ "type": "text", "text": text }] })).into_response()
            }
            _ => StatusCode::ACCEPTED.into_response(),
        }
    };
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", socket.local_addr().unwrap());
    tokio::spawn(axum::serve(socket, Router::new().route("/mcp", post(answer))).into_future());
    url
}

/// With an instance, `shop`, whose own credential is `Bearer own-token`.
async fn begin() -> (TempDir, Calling) {
    let home = tempfile::tempdir().unwrap();
    let config = Config { home: home.path().into(), database: None, secret_key: None };
    let cluster = Cluster::new(Store::open(&config).await.unwrap(), Deployment::laptop());
    let pool = Arc::new(Pool::default());
    let catalog = Catalog::new(cluster.clone(), pool.clone());
    let choice = TargetChoice {
        name: Some("shop".into()),
        headers: bearer("own-token"),
        ..TargetChoice::of(TargetName::Text(start_server().await))
    };
    let changes = McpChanges { revision: Some(Some("2025-11-25".into())), ..McpChanges::default() };
    catalog.add_target(&choice, changes).await.unwrap();
    let recorder = Recorder::new(cluster, Limits::default());
    (home, Calling::new(catalog, recorder, pool, Arc::new(NoTunnels)))
}

fn bearer(token: &str) -> Vec<(String, String)> {
    vec![("authorization".into(), format!("Bearer {token}"))]
}

async fn mcp_session(channel: &mut Channel) -> Result<String, FailureCode> {
    let request = Request::Tool { name: "session".into(), arguments: "{}".into(), as_task: false };
    let execution = channel.run(&request, &Call::unattended()).await.unwrap();
    assert!(execution.metadata.attempt.is_some(), "each call has a row");
    let Some(result) = execution.result else { return Err(execution.metadata.code.unwrap()) };
    let result: Value = serde_json::from_str(result.get()).unwrap();
    Ok(result["content"][0]["text"].as_str().unwrap().into())
}

#[tokio::test]
async fn each_caller_keeps_its_own_mcp_session_until_the_instance_is_switched_off() {
    let (_home, calling) = begin().await;
    let open = async |caller| calling.channel("shop", caller).await.unwrap();
    let mut playground = open(CallerSpec::playground(Whose::Own)).await;
    let mut chat = open(CallerSpec::chat("first", Whose::Own)).await;
    let mut other_chat = open(CallerSpec::chat("second", Whose::Own)).await;
    assert_eq!(mcp_session(&mut playground).await.unwrap(), "1");
    assert_eq!(mcp_session(&mut chat).await.unwrap(), "2");
    assert_eq!(mcp_session(&mut other_chat).await.unwrap(), "3");

    playground.refresh().await.unwrap();
    assert_eq!(mcp_session(&mut playground).await.unwrap(), "4");
    assert_eq!(mcp_session(&mut chat).await.unwrap(), "2");

    let switch = async |enabled| {
        let changes = McpChanges { enabled: Some(enabled), ..McpChanges::default() };
        calling.catalog.change_mcp("shop", changes).await.unwrap();
    };
    switch(false).await;
    assert_eq!(mcp_session(&mut chat).await, Err(FailureCode::Disabled));
    switch(true).await;
    assert_eq!(mcp_session(&mut other_chat).await.unwrap(), "5");
}

#[tokio::test]
async fn a_replay_has_its_own_callers_credentials_or_says_whose_it_has() {
    use OtherCaller::{OwnCredentials, PickedCredentials};
    let (_home, calling) = begin().await;
    let server = calling.server("shop").await.unwrap();
    let sink = calling.recorder.new_run();
    let (serving, _recording) = calling.begin_serving(server.clone(), Options::default(), &sink);
    let request = |token: &str| Event {
        exchange: Some(1),
        path: Some("/mcp".into()),
        headers: bearer(token).into_iter().collect(),
        ..Event::default()
    };
    let held = |token: &str| {
        let caller = serving.held.see_request(&request(token), |sent| calling.caller_id(sent));
        Event { caller, ..request(token) }
    };
    let first = held("first-token");
    let second = Whose::Agent(held("second-token").caller.unwrap().into());
    let forgotten = Event { caller: Some("gone".into()), ..request("third-token") };
    let by_hand =
        Event { origin: Origin::Playground, caller: Some("own".into()), ..request("own-token") };
    let anonymous = Event { exchange: Some(1), ..Event::default() };

    for (case, original, picked, given, expected, other) in [
        ("held", &first, None, None, Some("first-token"), None),
        (
            "another agent picked",
            &first,
            Some(&second),
            None,
            Some("second-token"),
            Some(PickedCredentials),
        ),
        ("own picked", &first, Some(&Whose::Own), None, Some("own-token"), Some(PickedCredentials)),
        ("the same token typed", &first, None, Some("first-token"), Some("first-token"), None),
        (
            "another token typed",
            &first,
            None,
            Some("typed"),
            Some("typed"),
            Some(PickedCredentials),
        ),
        ("forgotten", &forgotten, None, None, Some("own-token"), Some(OwnCredentials)),
        ("the user's own call", &by_hand, None, None, Some("own-token"), None),
        ("anonymous", &anonymous, None, None, None, None),
    ] {
        let given = given.map(bearer).unwrap_or_default();
        let (presented, noted) =
            presented_again(&calling, (&server, true), original, picked, &given).unwrap();
        assert_eq!(
            presented.credentials.headers,
            expected.map(bearer).unwrap_or_default(),
            "{case}"
        );
        assert_eq!(noted, other, "{case}");
    }
}
