//! `staple stdio`: the server runs at once, and recording catches up when the store allows.

use std::sync::Arc;
use std::time::Duration;

use staple_edge::{Options, Sink, StandIn, Target};
use staple_timeline::Exit;
use tokio::sync::{mpsc, watch};

use crate::permits::{self, PermitSender};
use crate::recorder::{Recorder, count_traffic, report_lost};
use crate::targets::Reachable;
use crate::{ErrorKind, Node, Result, Settings, TargetChoice, TargetName, ports};

const RETRY_TIME: Duration = Duration::from_secs(1);
/// How long the exit is held up for a store that has not opened yet.
const LAST_CHANCE: Duration = Duration::from_secs(2);

/// Runs a command on this process's standard streams until it exits, passing it `signals`.
///
/// Without `settings`, which is when they could not be made, nothing is recorded.
pub async fn stand_in(
    settings: Result<Settings>,
    choice: TargetChoice,
    signals: mpsc::Receiver<i32>,
) -> Result<Exit> {
    let TargetName::Command(program, arguments) = &choice.target else {
        return Err(ErrorKind::Invalid.because("Give the server's command after --."));
    };
    let sink = settings
        .as_ref()
        .map_or_else(|_| Sink::new(Default::default(), Default::default()), Settings::new_run);
    let command = choice.command(program, arguments)?;
    let ((permit, live), (knowing, known)) =
        (watch::channel(Arc::default()), std::sync::mpsc::channel());
    let child =
        StandIn::start(command.clone(), choice.variables.clone(), sink.clone(), live, known)?;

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
                    let imported = node.imported_as(&command, choice.name.as_deref()).await?;
                    let known = node.enrolled(command.clone(), choice.name.as_deref()).await?;
                    imported
                        .as_ref()
                        .or(known.as_ref())
                        .inspect(|instance| permits::update(&permit, instance));
                    drop(knowing);
                    let server = match imported {
                        Some(instance) => Reachable {
                            instance,
                            target: Target::Command(command.clone()),
                            headers: Vec::new(),
                            variables: choice.variables.clone(),
                            grant: Default::default(),
                        },
                        None => node.adopt(&choice).await?,
                    };
                    attach(node, server, &sink, permit.clone()).await
                };
                let error = match attached.await {
                    Ok(attached) => return attached,
                    Err(error) => error,
                };
                if !failing.send_replace(true) {
                    tracing::warn!(
                        "{error} The server runs all the same, and is recorded once that is mended."
                    );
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
    server: Reachable,
    sink: &Sink,
    permit: PermitSender,
) -> Result<(Node, Recorder)> {
    node.permits.adopt(&server.instance, permit);
    node.store.current_session(&server.instance.id).await?;
    // Other nodes bring errands here, since only this one has the environment that the client set.
    let api = node.serve_api(ports::first_free([], "--port")?, false)?;
    let recorder = node.take_on(server, Options::default(), sink, &api, None).await?;
    Ok((node, recorder))
}
