//! `login`, `logout` and `tunnels`: a developer's dealings with a relay.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use staple_catalog::Mcp;
use staple_node::{Node, Recordings};
use staple_relay::{Proof, Remote, logged_in_remote};

use crate::arguments::{Login, Logout, Place, TunnelAction, Tunnels};
use crate::exit::Ending;
use crate::settings;
use crate::terminal::{DIM, json_line, paint, plain, print, prompt, rows};

pub async fn remote(node: &Node, url: &str) -> Result<Remote> {
    Ok(logged_in_remote(node.store(), url, settings::relay_token()).await?)
}

pub async fn recordings(node: &Node, place: &Place) -> Result<Recordings> {
    Ok(match &place.relay {
        Some(url) => Recordings::Relay(remote(node, url).await?),
        None => Recordings::here(&node.services).within(crate::project::reach()),
    })
}

pub async fn log_in(node: &Node, flags: Login) -> Result<Ending> {
    let remote = Remote::at(&flags.url, "A relay's URL")?;
    let origin = remote.origin().to_owned();
    let name = staple_relay::log_in(node.store(), remote, proof(&flags).await?).await?;
    print(match flags.output.json {
        true => json_line(&json!({ "relay": origin, "name": name }))?,
        false => format!(
            "Logged in as {}. `staple up TARGET --relay {origin}` gives your server a public \
             URL.\n",
            plain(&name)
        ),
    })
    .await?;
    Ok(Ending::Fine)
}

async fn proof(flags: &Login) -> Result<Proof> {
    let piped = || {
        let text = io::read_to_string(io::stdin()).context("Standard input could not be read")?;
        anyhow::Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
    };
    if flags.token_stdin {
        return Ok(Proof::Token(piped()?.trim().into()));
    }
    ensure!(
        flags.password_stdin || io::stdin().is_terminal(),
        "Nobody is at a terminal to ask. Use --name with --password-stdin, or --token-stdin."
    );
    let name = match flags.name.clone() {
        Some(name) => name,
        None => prompt::ask("Name", false).await?.context("No name was given.")?,
    };
    let password = if flags.password_stdin {
        piped()?
    } else {
        prompt::ask("Password", true).await?.unwrap_or_default()
    };
    let token_name =
        format!("staple login, {}", rows::local(jiff::Timestamp::now(), "%Y-%m-%d %H:%M"));
    Ok(Proof::Password { name, password, token_name })
}

pub async fn log_out(node: &Node, Logout { url, output }: Logout) -> Result<Ending> {
    let origin = staple_relay::log_out(node.store(), &url).await?;
    print(if output.json {
        json_line(&json!({ "relay": origin }))?
    } else {
        format!("Logged out of {origin}.\n")
    })
    .await?;
    Ok(Ending::Fine)
}

pub async fn tunnels(node: &Node, Tunnels { action, relay, json }: Tunnels) -> Result<Ending> {
    let remote = remote(node, &relay.context("Name the relay, with --relay URL.")?).await?;
    let tunnels = match action {
        None => remote.tunnels().await?,
        Some(TunnelAction::Rotate { slug }) => {
            vec![remote.relabel(&slug.to_lowercase(), true).await?]
        }
        Some(TunnelAction::Revoke { slug }) => {
            vec![remote.relabel(&slug.to_lowercase(), false).await?]
        }
    };
    print(if json {
        tunnels.iter().map(json_line).collect::<Result<_, _>>()?
    } else {
        table(&tunnels)
    })
    .await?;
    Ok(Ending::Fine)
}

fn table(tunnels: &[Mcp]) -> String {
    if tunnels.is_empty() {
        return "You have no tunnels there yet. `staple up TARGET --relay URL` opens one.\n".into();
    }
    let width = tunnels
        .iter()
        .map(|tunnel| tunnel.slug.chars().count())
        .max()
        .unwrap_or(0)
        .max("SLUG".len());
    let line = |tunnel: &Mcp| {
        let (state, url) = match &tunnel.tunnel_url {
            Some(url) => (if tunnel.live { "connected" } else { "offline" }, url.as_str()),
            None => ("revoked", "-"),
        };
        format!("{:width$}  {state:<9}  {}\n", plain(&tunnel.slug), plain(url))
    };
    let head = paint(DIM, format_args!("{:width$}  {:<9}  AGENT URL", "SLUG", "STATE"));
    format!("{head}\n{}", tunnels.iter().map(line).collect::<String>())
}
