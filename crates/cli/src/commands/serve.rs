//! `up` and `serve`: the commands that run until they are stopped.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use staple_workbench::{Filter, Node, Up, UpOptions};
use tokio::sync::mpsc;

use crate::arguments::{self, Listening};
use crate::exit::Ending;
use crate::signals;
use crate::terminal::ticker::Ticker;
use crate::terminal::{BOLD, complain, json_line, paint, print, report, welcome};

/// How long the ticker's last lines wait for a reader.
const LAST_LINES_TIME: Duration = Duration::from_millis(500);

pub async fn up(node: &Node, flags: arguments::Up) -> Result<Ending> {
    let choice = flags.target.choice("up", flags.name)?;
    let agent_token = flags.agent_token.map(|token| token.trim().to_owned());
    ensure!(agent_token.as_deref() != Some(""), "The agent token is empty. Is its variable set?");

    let options = UpOptions {
        new_session: flags.new_session,
        allowed_paths: flags.allowed_paths,
        keep_host: flags.keep_host,
        agent_token,
        external_url: flags.external_url,
        connect_timeout: flags.target.target.timeout,
        ..ports(&flags.listening)
    };
    let up = node.up(&choice, options).await?;
    let signals = signals::to_stop()?;
    let mut ticker = announce(node, &up, &flags.listening, &welcome::render(&up)).await?;
    let probing = async {
        if !flags.no_probe {
            probe(node, &up, !flags.listening.output.json).await;
        }
    };
    until_stopped(signals, &mut ticker, probing).await;
    stop(up, ticker).await
}

/// Probes the server once it listens. It is a task of its own, so that it can clean up on a stop.
pub async fn probe(node: &Node, up: &Up, is_told: bool) {
    let node = node.clone();
    match tokio::spawn(async move { node.probe_at_start().await }).await {
        Ok(Ok(found)) if is_told => {
            let link = up.pages.link(&format!("/s/{}/handshake", found.heading.session));
            print(report::brief(&found, &link)).await.ok();
        }
        Ok(Err(error)) => complain(&format!("The probe has no report. {error}")),
        _ => {}
    }
}

pub async fn pages(node: &Node, flags: arguments::Serve) -> Result<Ending> {
    let (pages, mut signals) = (node.serve(flags.listen)?, signals::to_stop()?);
    let link = pages.link("/");
    print(match flags.output.json {
        true => json_line(&json!({ "api_url": pages.api_url, "inspector_url": link }))?,
        false => format!("Staple's pages are at {}\nCtrl-C stops them.\n", paint(BOLD, link)),
    })
    .await?;
    signals.recv().await;
    Ok(Ending::Fine)
}

pub fn ports(flags: &Listening) -> UpOptions {
    UpOptions { agent_port: flags.port, pages_port: flags.ui_port, ..UpOptions::default() }
}

/// Says that agents can connect, and gives the ticker unless it is to be left out.
pub async fn announce(
    node: &Node,
    up: &Up,
    flags: &Listening,
    welcome: &str,
) -> Result<Option<Ticker>> {
    let first_line = json!({
        "session": up.session,
        "mcp_id": up.instance,
        "mcp_url": up.agent_url,
        "local_url": up.local_url,
        "inspector_url": welcome::inspector_link(up),
        "api_url": up.pages.api_url,
    });
    print(if flags.output.json { json_line(&first_line)? } else { welcome.into() }).await?;
    let follower = node.follow(up.session.as_str(), up.cursor, Filter::Activity);
    let follower = follower.into_next_sessions_of(up.instance.clone());
    Ok((!flags.quiet).then(|| Ticker::new(follower, flags.output.json)))
}

/// Runs the ticker, and `beside` with it, until a signal comes.
pub async fn until_stopped(
    mut signals: mpsc::Receiver<i32>,
    ticker: &mut Option<Ticker>,
    beside: impl Future<Output = ()>,
) {
    let tick = async {
        if let Some(ticker) = ticker {
            // Agents depend on this process, so it goes on when nobody reads its output.
            ticker.run().await.ok();
        }
    };
    tokio::select! {
        _ = signals.recv() => {}
        _ = async { tokio::join!(tick, beside, std::future::pending::<()>()) } => {}
    }
}

pub async fn stop(up: Up, ticker: Option<Ticker>) -> Result<Ending> {
    up.stop().await;
    if let Some(mut ticker) = ticker {
        tokio::time::timeout(LAST_LINES_TIME, ticker.catch_up()).await.ok();
    }
    Ok(Ending::Fine)
}
