//! Whether a server listens. A knock sends nothing, so a wait leaves no rows.

use std::time::Duration;

use staple_edge::Target;
use tokio::net::TcpStream;
use tokio::time::sleep;

const KNOCK_EVERY: Duration = Duration::from_millis(40);

/// A command always does.
pub async fn is_listening(target: &Target) -> bool {
    let Target::Url(url) = target else { return true };
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    TcpStream::connect((host, url.port_or_known_default().unwrap_or_default())).await.is_ok()
}

pub async fn until_listening(target: &Target) {
    while !is_listening(target).await {
        sleep(KNOCK_EVERY).await;
    }
}

pub async fn until_down(target: &Target) {
    while is_listening(target).await {
        sleep(KNOCK_EVERY).await;
    }
}
