//! `staple stdio`: the server runs at once, and recording catches up when the store allows.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use staple_edge::{Options, Permit, Sink, StandIn};

use staple_timeline::Exit;
use tokio::sync::{mpsc, watch};

use crate::permits::{self, PermitSender};
use crate::recorder::{Recorder, count_traffic, report_lost};

use crate::targets::{Entry, Reachable};
use crate::{ErrorKind, Node, Result, Settings, TargetChoice, TargetName, ports};

const RETRY_TIME: Duration = Duration::from_secs(1);
/// How long the exit is held up for a store that has not opened yet.
const LAST_CHANCE: Duration = Duration::from_secs(2);

/// Runs a command on this process's standard streams until it exits, passing it `signals`.
///
/// `entry` is what `wrap` wrote as `--entry`. Without `settings`, which is when they could not be
/// made, nothing is recorded. `home` is the data folder, which is known even then.
pub async fn stand_in(
    settings: Result<Settings>,
    home: Option<PathBuf>,
    choice: TargetChoice,
    entry: Option<String>,
    signals: mpsc::Receiver<i32>,
) -> Result<Exit> {
    let TargetName::Command(program, arguments) = &choice.target else {
        return Err(ErrorKind::Invalid.because("Give the server's command after --."));
    };
    let sink = settings
        .as_ref()
        .map_or_else(|_| Sink::new(Default::default(), Default::default()), Settings::new_run);
    let command = choice.command(program, arguments)?;
    // Until the store has said otherwise, any filter in it may be this command's.
    let is_unknown = home.is_some_and(|home| staple_store::has_restrictions(&home));
    let (permit, live) = watch::channel(Arc::new(Permit { is_unknown, ..Permit::default() }));
    let (knowing, known) = std::sync::mpsc::channel();
    let entry = Entry { id: entry, name: choice.name.clone(), command: command.clone() };
    let child = StandIn::start(command, choice.variables.clone(), sink.clone(), live, known)?;

    let (failing, mut has_failed) = watch::channel(false);
    let mut attaching = tokio::spawn({
        let sink = sink.clone();
        async move {
            let mut knowing = Some(knowing);
            loop {
                let attached = async {
                    // However this try goes, the client's first message waits no longer than for
                    // it.
                    let knowing = knowing.take();
                    let settings = settings.as_ref().map_err(|error| error.code.because(error))?;
                    let node = Node::open(settings.clone()).await?;
                    match node.instance_of_entry(&entry).await {
                        Ok(Some(instance)) => permits::update(&permit, &instance),
                        Ok(None) => drop(permit.send_replace(Arc::default())),
                        Err(doubt) if doubt.code == ErrorKind::Invalid => {
                            permit.send_replace(Arc::new(Permit {
                                is_unknown: true,
                                ..Permit::default()
                            }));
                            return Err(doubt);
                        }
                        Err(error) => return Err(error),
                    }
                    drop(knowing);
                    attach(node, (&entry, &choice.variables), &sink, permit.clone()).await
                };
                let error = match attached.await {
                    Ok(attached) => return attached,
                    Err(error) => error,
                };
                if !failing.send_replace(true) {
                    let meanwhile = match permit.borrow().is_unknown {
                        true => {
                            "An MCP here has a filter, so every call is refused until that is mended."
                        }
                        false => {
                            "The server runs all the same, and is recorded once that is mended."
                        }
                    };
                    tracing::warn!("{error} {meanwhile}");
                }
                tokio::time::sleep(RETRY_TIME).await;
            }
        }
    });

    let exit = child.wait(signals).await;
    let attached = tokio::select! {
        biased;
        attached = &mut attaching => attached.ok(),
        Ok(_) = has_failed.wait_for(|failed| *failed) => None,
        () = tokio::time::sleep(LAST_CHANCE) => {
            tracing::warn!("The store is locked by another program, or very slow.");
            None
        }
    };
    match attached {
        Some((node, recorder)) => {
            recorder.finish().await;
            node.close().await;
        }
        None => report_lost(count_traffic(sink.take())),
    }
    Ok(exit)
}

async fn attach(
    node: Node,
    (entry, variables): (&Entry, &[(String, String)]),
    sink: &Sink,
    permit: PermitSender,
) -> Result<(Node, Recorder)> {
    let instance = node.enrol_entry(entry).await?;
    let launch = node.record_launch(&instance.id, entry.command.clone(), variables).await?;

    let server = Reachable::launched(instance, launch);

    node.permits.adopt(&server.instance, permit);
    node.store.current_session(&server.instance.id).await?;
    // Other nodes tell it of a change to its filter here.
    let api = node.serve_api(ports::first_free([], "--port")?, false)?;
    let recorder = node.take_on(server, Options::default(), sink, &api, None).await?;
    Ok((node, recorder))
}
