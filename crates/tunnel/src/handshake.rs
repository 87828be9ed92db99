//! Opening the WebSocket, from either side, and the two messages that come before HTTP/2.

use std::io;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use http::header::{
    CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL,
    SEC_WEBSOCKET_VERSION, UPGRADE,
};
use http::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::socket::{Socket, Transport};

/// The WebSocket's subprotocol, which is the version of all that follows.
pub const PROTOCOL: &str = "staple-tunnel.1";

const GREETING_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// Small, since every tunnel holds a read buffer, however idle it is.
const READ_BUFFER_BYTES: usize = 8 * 1024;

/// An open WebSocket that carries no HTTP yet.
pub struct Handshake(WebSocketStream<Box<dyn Transport>>);

#[derive(Debug, thiserror::Error)]
pub enum DialError {
    #[error(transparent)]
    Failed(#[from] reqwest::Error),
    #[error("it answered HTTP {}", .0.status().as_u16())]
    Refused(Box<reqwest::Response>),
}

#[derive(Debug, thiserror::Error)]
pub enum BadUpgrade {
    #[error("This is a WebSocket. A proxy in front has to pass Upgrade and Connection on.")]
    NoWebSocket,
    #[error("This side speaks {PROTOCOL}, and the other {0}. Upgrade the older Staple.")]
    OtherVersion(String),
}

/// Sends a GET as a WebSocket upgrade, through whatever proxy the request's client uses.
pub async fn dial(request: reqwest::RequestBuilder) -> Result<Handshake, DialError> {
    let key = generate_key();
    let response = request
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_VERSION, "13")
        .header(SEC_WEBSOCKET_KEY, &key)
        .header(SEC_WEBSOCKET_PROTOCOL, PROTOCOL)
        .send()
        .await?;
    let has = |name, value: &str| response.headers().get(name).is_some_and(|given| given == value);
    if !has(SEC_WEBSOCKET_ACCEPT, &derive_accept_key(key.as_bytes()))
        || !has(SEC_WEBSOCKET_PROTOCOL, PROTOCOL)
    {
        return Err(DialError::Refused(Box::new(response)));
    }
    Ok(Handshake::over(response.upgrade().await?, Role::Client).await)
}

/// Accepts a WebSocket upgrade. Gives the response, and the line that opens once it is sent.
pub fn accept<B>(
    request: &mut Request<B>,
) -> Result<(Response<()>, impl Future<Output = hyper::Result<Handshake>> + use<B>), BadUpgrade> {
    let text = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
    let is_websocket = text(UPGRADE).is_some_and(|to| to.eq_ignore_ascii_case("websocket"));
    let key = match text(SEC_WEBSOCKET_KEY) {
        Some(key) if is_websocket => key,
        _ => return Err(BadUpgrade::NoWebSocket),
    };
    let offered = text(SEC_WEBSOCKET_PROTOCOL).unwrap_or("none");
    if offered.split(',').all(|one| one.trim() != PROTOCOL) {
        return Err(BadUpgrade::OtherVersion(offered.into()));
    }
    let response = Response::builder()
        .status(StatusCode::SWITCHING_PROTOCOLS)
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_ACCEPT, derive_accept_key(key.as_bytes()))
        .header(SEC_WEBSOCKET_PROTOCOL, PROTOCOL)
        .body(())
        .map_err(|_| BadUpgrade::NoWebSocket)?;
    let upgrade = hyper::upgrade::on(request);
    Ok((response, async { Ok(Handshake::over(TokioIo::new(upgrade.await?), Role::Server).await) }))
}

impl Handshake {
    async fn over(transport: impl Transport + 'static, role: Role) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        Self(WebSocketStream::from_raw_socket(Box::new(transport) as _, role, Some(config)).await)
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.0.send(Message::text(serde_json::to_string(message)?)).await.map_err(io::Error::other)
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let text = async {
            while let Some(message) = self.0.next().await {
                if let Message::Text(text) = message.map_err(io::Error::other)? {
                    return Ok(serde_json::from_str(&text)?);
                }
            }
            Err(io::Error::other("the connection closed"))
        };
        tokio::time::timeout(GREETING_TIMEOUT, text).await?
    }

    /// The binary messages as a stream of bytes, which fails once the other side falls silent.
    pub fn into_bytes(self) -> impl Transport + 'static {
        Socket::new(self.0)
    }
}
