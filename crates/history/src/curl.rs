//! A recorded request as a command that is safe to paste, whatever was in the request.

use crate::shell::quote;
use http::HeaderName;
use staple_edge::is_hop_by_hop;
use staple_error::{ErrorKind, Result};
use staple_protocol::redact::REDACTED;
use staple_timeline::{AttemptId, Direction, Event};

use crate::service::History;

pub const AGENT_TOKEN_HEADER: &str = "Authorization: Bearer <AGENT_TOKEN>";

/// Linux takes 128 KiB in one argument, and other systems less in all.
const MAX_ARGUMENT_BYTES: usize = 16 << 10;
/// curl sets these itself, and the recorded body is already decoded.
const LEFT_OUT: [&str; 5] =
    ["accept-encoding", "content-encoding", "content-length", "expect", "host"];

pub async fn curl(history: &History, id: &AttemptId) -> Result<String> {
    let (session, attempt) = history.stored_attempt(id).await?;
    let sent = history.halves(&session, &attempt).await?.sent.map(|(_, event)| event);
    let request = sent.filter(|event| {
        event.direction == Direction::ToServer && event.http_method.is_some() && !event.cut
    });
    let mut request = request.ok_or_else(|| {
        ErrorKind::Invalid
            .because("Only an HTTP request that was recorded whole can be written for curl.")
    })?;
    // Staple's own requests dial nothing, so they go to wherever agents connect now.
    let live = history.session(Some(session.id.as_str())).await?;
    if live.needs_agent_token
        && let Some((name, value)) = AGENT_TOKEN_HEADER.split_once(": ")
    {
        request.headers.push(name, value.as_bytes());
    }
    let url = live.mcp_url.and_then(|url| url::Url::parse(&url).ok());
    if let Some((url, recorded)) = url.as_ref().zip(request.path.clone()) {
        // What is recorded is the server's own path, and agents may be given another for it.
        let (path, query) = recorded.split_at(recorded.find('?').unwrap_or(recorded.len()));
        if url.path().ends_with(path) || path.contains(REDACTED) {
            request.path = Some(format!("{}{query}", url.path()).into());
        }
    }
    Ok(command(&request, url.map(|url| url.origin().ascii_serialization())))
}

fn command(request: &Event, live_origin: Option<String>) -> String {
    let dialled = || format!("http://{}", request.headers.get("host").unwrap_or("localhost"));
    let path = request.path.as_deref().unwrap_or("/").replace(REDACTED, "<CREDENTIAL>");
    let url = format!(
        "{}/{}",
        live_origin.unwrap_or_else(dialled),
        path.strip_prefix('/').unwrap_or(&path)
    );
    let method = request.http_method.as_deref().unwrap_or("POST");
    let mut parts = vec![format!(
        "curl --globoff --no-buffer --request {} --url {}",
        quote(method.as_bytes()),
        quote(url.as_bytes())
    )];
    // curl would read a "header" that begins with @ as the name of a file.
    let headers = request.headers.iter().filter(|(name, _)| name.parse::<HeaderName>().is_ok());
    for (name, value) in
        headers.filter(|(name, _)| !LEFT_OUT.contains(name) && !is_hop_by_hop(name))
    {
        let placeholder = format!("<{}>", name.to_ascii_uppercase().replace('-', "_"));
        let header = match value.trim() {
            // With a colon, curl would take the header out.
            "" => format!("{name};"),
            _ => format!("{name}: {}", value.replace(REDACTED, &placeholder)),
        };
        parts.push(format!("--header {}", quote(header.as_bytes())));
    }
    if request.body.len() > MAX_ARGUMENT_BYTES {
        // printf is built into the shell, so the system's limit on an argument does not hold for it.
        parts[0].insert_str(0, &format!("printf %s {} |\n", quote(&request.body)));
        parts.push("--data-binary @-".into());
    } else if !request.body.is_empty() {
        parts.push(format!("--data-raw {}", quote(&request.body)));
    }
    parts.join(" \\\n  ")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_the_command_back_as_the_request() {
        for body in [&br#"@/etc/x '; echo $(id) `id` !! \"#[..], b"line\n\x1b[2J\xff'\\"] {
            let headers = [
                ("authorization", "Bearer [redacted]"),
                ("@file", "x"),
                ("x-a", "it's"),
                ("content-length", "1"),
            ];
            let request = Event {
                path: Some("/mcp?a=$b".into()),
                headers: headers.into_iter().collect(),
                body: body.into(),
                ..Event::default()
            };
            let command = command(&request, None);
            assert!(command.chars().all(|character| character == '\n' || !character.is_control()));

            let script = format!("curl() {{ printf '%s|' \"$@\"; }}\n{command}");
            let words =
                std::process::Command::new("bash").args(["-c", &script]).output().unwrap().stdout;
            let start = "--globoff|--no-buffer|--request|POST|--url|http://localhost/mcp?a=$b|\
                         --header|authorization: Bearer <AUTHORIZATION>|--header|x-a: \
                         it's|--data-raw|";
            assert_eq!(words, [start.as_bytes(), body, b"|"].concat());
        }
    }
}
