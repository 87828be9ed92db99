//! `serve`, for the pages alone or as a relay; and `backup` and `restore`.

use anyhow::Result;
use serde_json::json;
use staple_workbench::{Node, RelayOptions};

use crate::arguments::{Backup, Hosting, Serve};
use crate::exit::Ending;
use crate::terminal::{BOLD, complain, json_line, paint, print};
use crate::{settings, signals};

pub async fn run(node: &Node, Serve { listen, output, hosting, .. }: Serve) -> Result<Ending> {
    let mut signals = signals::to_stop()?;
    let Hosting {
        public_url, tls_cert, tls_key, trust_proxy, node_listen, sign_in_origins, ..
    } = hosting;
    let (greeting, words) = match public_url {
        None => pages(node, listen)?,
        Some(public_url) => {
            let (tls, limits) = (tls_cert.zip(tls_key), settings::relay_limits()?);
            relay(
                node,
                RelayOptions {
                    public_url,
                    listen,
                    node_listen,
                    tls,
                    trust_proxy,
                    sign_in_origins,
                    limits,
                },
            )
            .await?
        }
    };
    print(if output.json { json_line(&greeting)? } else { words }).await?;
    signals.recv().await;
    tokio::select! {
        () = node.drain_relay() => {}
        _ = signals.recv() => {}
    }
    Ok(Ending::Fine)
}

fn pages(node: &Node, listen: Option<std::net::SocketAddr>) -> Result<(serde_json::Value, String)> {
    if let Err(fault) = node.require_key() {
        complain(&fault.message);
    }
    let pages = node.serve(listen)?;
    let link = pages.link("/");
    let words = format!("Staple's pages are at {}\nCtrl-C stops them.\n", paint(BOLD, &link));
    Ok((json!({ "api_url": pages.api_url, "inspector_url": link }), words))
}

async fn relay(node: &Node, options: RelayOptions) -> Result<(serde_json::Value, String)> {
    let relay = node.open_relay(options).await?;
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
    Ok((greeting, words))
}

pub async fn back_up(node: &Node, Backup { file, output, .. }: Backup) -> Result<Ending> {
    let rows = node.back_up(&file).await?;
    let words = format!(
        "Wrote {rows} rows to {}. Restoring it needs this store's key too.\n",
        file.display()
    );
    print(if output.json { json_line(&json!({ "rows": rows }))? } else { words }).await?;
    Ok(Ending::Fine)
}

pub async fn restore(node: &Node, Backup { file, output, .. }: Backup) -> Result<Ending> {
    let rows = node.restore(&file).await?;
    let words = format!("Restored {rows} rows from {}.\n", file.display());
    print(if output.json { json_line(&json!({ "rows": rows }))? } else { words }).await?;
    Ok(Ending::Fine)
}
