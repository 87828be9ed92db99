//! What each command does.

mod chat;
mod configs;
mod demo;
mod mcps;
mod playground;
mod probe;
mod read;
mod replay;
mod serve;
mod transfer;

use anyhow::{Context, Result};
use staple_workbench::Node;

use crate::arguments::{Command, Stdio};
use crate::exit::Ending;
use crate::{settings, signals};

pub async fn run(command: Command) -> Result<Ending> {
    match command {
        Command::Demo(flags) => on_node(async |node| demo::run(node, flags).await).await,
        Command::Up(flags) => on_node(async |node| serve::up(node, flags).await).await,
        Command::Serve(flags) => on_node(async |node| serve::pages(node, flags).await).await,
        Command::Probe(flags) if flags.list_checks => probe::list_checks(flags.output.json).await,
        Command::Probe(flags) => on_node(async |node| probe::run(node, flags).await).await,
        Command::Tools(flags) => on_node(async |node| playground::tools(node, flags).await).await,
        Command::Call(flags) => on_node(async |node| playground::call(node, flags).await).await,
        Command::Chat(flags) => on_node(async |node| chat::run(node, flags).await).await,
        Command::Mcps(flags) => on_node(async |node| mcps::run(node, flags).await).await,
        Command::Sessions(flags) => on_node(async |node| read::sessions(node, flags).await).await,
        Command::Log(flags) => on_node(async |node| read::log(node, flags).await).await,
        Command::Show(flags) => on_node(async |node| read::show(node, flags).await).await,
        Command::Replay(flags) => on_node(async |node| replay::run(node, flags).await).await,
        Command::Export(flags) => on_node(async |node| transfer::export(node, flags).await).await,
        Command::Import(flags) => on_node(async |node| transfer::import(node, flags).await).await,
        Command::Stdio(flags) => stdio(flags).await,
        Command::DemoServer { price_list } => {
            staple_servers::shop::serve(&price_list).await.map(|()| Ending::Fine)
        }
    }
}

async fn on_node(command: impl AsyncFnOnce(&Node) -> Result<Ending>) -> Result<Ending> {
    let node = Node::open(settings::from_environment()?).await?;
    // A store that cannot be written to can still be read.
    node.tidy().await.ok();
    let ending = command(&node).await;
    node.close().await;
    ending
}

/// This one opens the store only once its server is running, and goes on without it.
async fn stdio(Stdio { name, launch }: Stdio) -> Result<Ending> {
    let choice = launch.choice(None, name)?;
    let choice = choice
        .context("Give the server's command after --, as in `staple stdio -- node server.js`.")?;
    let exit =
        staple_workbench::stand_in(settings::from_environment(), choice, signals::to_pass_on()?)
            .await?;
    Ok(Ending::Like(exit))
}
