//! Opens many tunnels that carry nothing, for measuring a relay: `idle_tunnels URL COUNT`, with
//! STAPLE_RELAY_TOKEN set. It prints a line once all are open, and holds them until it is ended.

use std::convert::Infallible;
use std::env;
use std::io::Write;

use futures_util::{StreamExt, TryStreamExt, stream};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use staple_edge::{BoxError, Response};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    let [_, url, count] = <[String; 3]>::try_from(Vec::from_iter(env::args()))
        .map_err(|_| "give a relay's URL and a count")?;
    staple_edge::allow_many_connections();
    rustls::crypto::CryptoProvider::clone(&staple_edge::crypto()).install_default().ok();
    let client = reqwest::Client::builder().no_proxy().build()?;
    let token = env::var("STAPLE_RELAY_TOKEN")?;
    let open = async |number: usize| {
        let mut handshake =
            staple_tunnel::dial(client.get(format!("{url}/api/v1/tunnel")).bearer_auth(&token))
                .await
                .map_err(|_| "the relay refused a dial")?;
        // As `staple up` asks for its ticker's rows, so does this.
        let target = json!({ "url": "http://idle.invalid/mcp" });
        let name = format!("idle-{number}");
        handshake.send(&json!({ "target": target, "name": name, "ticker": {} })).await?;
        let answer: Value = handshake.receive().await?;
        answer.get("welcome").ok_or_else(|| answer.to_string())?;
        let obey = service_fn(async |order: http::Request<Incoming>| {
            http_body_util::BodyExt::collect(order.into_body()).await.ok();
            Ok::<_, Infallible>(Response::default())
        });
        tokio::spawn(async move {
            staple_tunnel::server()
                .http2_only()
                .serve_connection(TokioIo::new(handshake.into_bytes()), obey)
                .await
                .ok()
        });
        Ok::<_, BoxError>(())
    };
    stream::iter(0..count.parse()?).map(open).buffer_unordered(8).try_collect::<()>().await?;
    writeln!(std::io::stdout(), "{}", json!({ "tunnels": count }))?;
    std::future::pending().await
}
