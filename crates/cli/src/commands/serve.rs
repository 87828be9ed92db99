//! `serve`, for the pages alone or as a relay; and `backup` and `restore`.

use anyhow::Result;
use serde_json::json;
use staple_node::{Node, Opened, RelayOptions, open_relay};

use crate::arguments::{Backup, Hosting, Serve};
use crate::exit::Ending;
use crate::terminal::{BOLD, complain, json_line, paint, print};
use crate::{settings, signals};

pub async fn run(node: &Node, Serve { listen, output, hosting, .. }: Serve) -> Result<Ending> {
    let mut signals = signals::to_stop()?;
    let Hosting {
        public_url, tls_cert, tls_key, trust_proxy, node_listen, sign_in_origins, ..
    } = hosting;
    let mut running_relay = None;
    let (greeting, words) = match public_url {
        None => pages(node, listen).await?,
        Some(public_url) => {
            let options = RelayOptions {
                public_url,
                listen,
                node_listen,
                tls: tls_cert.zip(tls_key),
                trust_proxy,
                sign_in_origins,
                limits: settings::relay_limits()?,
            };
            announce(running_relay.insert(open_relay(node, options).await?))
        }
    };
    print(if output.json { json_line(&greeting)? } else { words }).await?;
    signals.recv().await;
    if let Some(Opened { relay, .. }) = running_relay {
        tokio::select! {
            () = relay.drain() => {}
            _ = signals.recv() => {}
        }
    }
    Ok(Ending::Fine)
}

async fn pages(
    node: &Node,
    listen: Option<std::net::SocketAddr>,
) -> Result<(serde_json::Value, String)> {
    if let Err(fault) = node.store().require_key() {
        complain(&fault.to_string());
    }
    let pages = staple_node::serve(node, listen).await?;
    let link = pages.link("/");
    let words = format!("Staple's pages are at {}\nCtrl-C stops them.\n", paint(BOLD, &link));
    Ok((json!({ "api_url": pages.api_url, "inspector_url": link }), words))
}

fn announce(relay: &Opened) -> (serde_json::Value, String) {
    let mut words = format!(
        "The relay is at {}, and listens on {}.\n",
        paint(BOLD, &relay.origin),
        relay.listen
    );
    if let Some(link) = &relay.invitation_url {
        words += &format!("Become its first administrator at {}\n", paint(BOLD, link));
    }
    words += &format!("Developers begin with `staple login {}`.\n", relay.origin);
    let greeting = json!({
        "api_url": relay.origin,
        "inspector_url": format!("{}/", relay.origin),
        "listen": relay.listen,
        "node_listen": relay.node_listen,
        "invitation_url": relay.invitation_url,
    });
    (greeting, words)
}

pub async fn back_up(node: &Node, Backup { file, output, .. }: Backup) -> Result<Ending> {
    let rows = node.store().back_up(&file).await?;
    let words = format!(
        "Wrote {rows} rows to {}. Restoring it needs this store's key too.\n",
        file.display()
    );
    print(if output.json { json_line(&json!({ "rows": rows }))? } else { words }).await?;
    Ok(Ending::Fine)
}

pub async fn restore(node: &Node, Backup { file, output, .. }: Backup) -> Result<Ending> {
    let rows = node.store().restore(&file).await?;
    let words = format!("Restored {rows} rows from {}.\n", file.display());
    print(if output.json { json_line(&json!({ "rows": rows }))? } else { words }).await?;
    Ok(Ending::Fine)
}
