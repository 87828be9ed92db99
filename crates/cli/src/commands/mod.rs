//! What each command does.

mod chat;
mod check;
mod configs;
mod demo;
mod mcps;
mod playground;
mod probe;
mod read;
mod relay;
mod replay;
mod serve;
mod transfer;
mod up;

use std::pin::Pin;

use anyhow::{Context, Result};
use clap::CommandFactory;
use staple_workbench::Node;

use crate::arguments::{Arguments, Command, Stdio};
use crate::exit::Ending;
use crate::terminal::print;
use crate::{settings, signals};

pub async fn run(command: Command) -> Result<Ending> {
    match command {
        Command::Stdio(flags) => stdio(flags).await,
        Command::Completions { shell } => completions(shell).await,
        Command::Probe(flags) if flags.list_checks => probe::list_checks(flags.output.json).await,
        Command::DemoServer { price_list } => {
            staple_servers::shop::serve(&price_list).await.map(|()| Ending::Fine)
        }
        command => {
            let node = Node::open(settings::with_database(command.database())?).await?;
            // A store that cannot be written to can still be read.
            node.tidy().await.ok();
            let ending = run_on(&node, command).await;
            node.close().await;
            ending
        }
    }
}

async fn run_on(node: &Node, command: Command) -> Result<Ending> {
    // Each is boxed, so that a command takes the memory of its own state and not of the largest.
    let running: Pin<Box<dyn Future<Output = _>>> = match command {
        Command::Demo(flags) => Box::pin(demo::run(node, flags)),
        Command::Up(flags) => Box::pin(up::run(node, flags)),
        Command::Serve(flags) => Box::pin(serve::run(node, flags)),
        Command::Probe(flags) => Box::pin(probe::run(node, flags)),
        Command::Tools(flags) => Box::pin(playground::tools(node, flags)),
        Command::Call(flags) => Box::pin(playground::call(node, flags)),
        Command::Chat(flags) => Box::pin(chat::run(node, flags)),
        Command::Mcps(flags) => Box::pin(mcps::run(node, flags)),
        Command::Sessions(flags) => Box::pin(read::sessions(node, flags)),
        Command::Log(flags) => Box::pin(read::log(node, flags)),
        Command::Show(flags) => Box::pin(read::show(node, flags)),
        Command::Replay(flags) => Box::pin(replay::run(node, flags)),
        Command::Export(flags) => Box::pin(transfer::export(node, flags)),
        Command::Import(flags) => Box::pin(transfer::import(node, flags)),
        Command::Keep(flags) => Box::pin(check::keep(node, flags)),
        Command::Check(flags) => Box::pin(check::run(node, flags)),
        Command::Mcp => Box::pin(assist(node)),
        Command::Login(flags) => Box::pin(relay::log_in(node, flags)),
        Command::Logout(flags) => Box::pin(relay::log_out(node, flags)),
        Command::Tunnels(flags) => Box::pin(relay::tunnels(node, flags)),
        Command::Backup(flags) => Box::pin(serve::back_up(node, flags)),
        Command::Restore(flags) => Box::pin(serve::restore(node, flags)),
        Command::Stdio(_) | Command::Completions { .. } | Command::DemoServer { .. } => {
            unreachable!("these open no node")
        }
    };
    running.await
}

async fn completions(shell: clap_complete::Shell) -> Result<Ending> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "staple", &mut script);
    print(String::from_utf8(script)?).await?;
    Ok(Ending::Fine)
}

async fn assist(node: &Node) -> Result<Ending> {
    let mut signals = signals::to_stop()?;
    tokio::select! {
        served = staple_servers::assistant::serve(node.clone()) => served?,
        _ = signals.recv() => {}
    }
    Ok(Ending::Fine)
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
