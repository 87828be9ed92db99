//! Catching signals: to stop cleanly, or to pass them on to a child.

use std::io;
use std::time::Duration;

use staple_node::Node;
use tokio::sync::mpsc;

/// The signals that ask a process to stop. They are caught from this call on.
pub fn to_stop() -> io::Result<mpsc::Receiver<i32>> {
    catch(false)
}

/// Every signal that a client might send its server.
pub fn to_pass_on() -> io::Result<mpsc::Receiver<i32>> {
    catch(true)
}

#[cfg(unix)]
fn catch(all: bool) -> io::Result<mpsc::Receiver<i32>> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use tokio::signal::unix::{SignalKind, signal};

    let others: &[i32] = if all { &[SIGQUIT, SIGUSR1, SIGUSR2] } else { &[] };
    let (sender, receiver) = mpsc::channel(8);
    let hang_up = (!is_ignored(SIGHUP)).then_some(&SIGHUP);
    for &number in [SIGINT, SIGTERM].iter().chain(hang_up).chain(others) {
        let mut arrivals = signal(SignalKind::from_raw(number))?;
        let sender = sender.clone();
        tokio::spawn(async move {
            while arrivals.recv().await.is_some() && sender.send(number).await.is_ok() {}
        });
    }
    Ok(receiver)
}

/// Whether this process was started with a signal ignored, as `nohup` does. Only Linux tells.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

#[cfg(windows)]
fn catch(_: bool) -> io::Result<mpsc::Receiver<i32>> {
    let mut arrivals = tokio::signal::windows::ctrl_c()?;
    let (sender, receiver) = mpsc::channel(8);
    let number = signal_hook::consts::SIGINT;
    tokio::spawn(async move {
        while arrivals.recv().await.is_some() && sender.send(number).await.is_ok() {}
    });
    Ok(receiver)
}

/// Runs an errand of the node's. After a signal it has a moment to clean up, and may then be left.
pub async fn unless_stopped<T>(
    node: &Node,
    errand: impl Future<Output = staple_error::Result<T>>,
) -> anyhow::Result<Option<T>> {
    const CLEAN_UP_TIME: Duration = Duration::from_secs(3);
    let mut signals = to_stop()?;
    let mut errand = std::pin::pin!(errand);
    tokio::select! {
        outcome = &mut errand => return Ok(Some(outcome?)),
        _ = signals.recv() => node.services.cluster.interrupt_errands(),
    }
    // An errand that another process is running goes on there.
    Ok(tokio::time::timeout(CLEAN_UP_TIME, errand).await.ok().and_then(Result::ok))
}
