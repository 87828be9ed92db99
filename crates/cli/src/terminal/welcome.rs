//! The start-up message of `staple up`: what to paste where.

use staple_protocol::Json;
use staple_protocol::redact::REDACTED;
use staple_workbench::Up;

use super::{BOLD, DIM, paint, plain};

pub fn inspector_link(up: &Up) -> String {
    up.pages.link(&format!("/s/{}", up.session))
}

pub fn render(up: &Up, needs_token: bool) -> String {
    let (url, slug) = (&up.agent_url, &up.slug);
    let quoted_url = shlex::try_quote(url).unwrap_or_default();
    let entry =
        format!(r#"{{"mcpServers": {{{}: {{"url": {}}}}}}}"#, Json::quote(slug), Json::quote(url));
    let mut lines = vec![
        format!(
            "Staple is in front of {}, and records to session {}.",
            paint(BOLD, plain(&up.target)),
            up.session
        ),
        String::new(),
        format!("  Agent URL   {}", paint(BOLD, url)),
    ];
    if up.local_url != *url {
        lines.push(format!(
            "  Local URL   {}  {}",
            up.local_url,
            paint(DIM, "point the tunnel at this port")
        ));
    }
    lines.extend([
        format!("  Inspector   {}", paint(BOLD, inspector_link(up))),
        String::new(),
        "Open the inspector in a browser, and paste the agent URL into your MCP client:".into(),
        format!(
            "  {}  claude mcp add --transport http {slug} {quoted_url}",
            paint(DIM, "Claude Code")
        ),
        format!("  {}        codex mcp add {slug} --url {quoted_url}", paint(DIM, "Codex")),
        format!("  {}       {entry} in .cursor/mcp.json", paint(DIM, "Cursor")),
    ]);
    if url.contains(REDACTED) {
        lines.push(format!("Put your own value in place of {REDACTED}: Staple never adds a credential for an agent."));
    }
    if needs_token {
        lines.push(
            "The client must also send the header `Authorization: Bearer <the agent token>`."
                .into(),
        );
    }
    lines.extend([
        String::new(),
        paint(DIM, "Waiting for calls. Ctrl-C stops Staple."),
        String::new(),
    ]);
    lines.join("\n")
}
