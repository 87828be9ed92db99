//! What to paste into each client so that it reaches a server through Staple.

use serde::Serialize;
use serde_json::{Value, json};
use staple_catalog::{Catalog, Resolved};
use staple_edge::{CommandLine, Target, is_local_name, is_loopback};
use staple_error::Result;
use staple_history::{AGENT_TOKEN_HEADER, History};
use staple_protocol::redact::{REDACTED, Redactor};
use utoipa::ToSchema;

const OUT_OF_REACH: &str = "It runs on its maker's machines and cannot reach this address. Start \
Staple with --relay, or with --external-url behind another tunnel.";

const CLAUDE_DESKTOP_FILE: &str = "claude_desktop_config.json (Settings, Developer, Edit Config)";
const CURSOR_FILE: &str = ".cursor/mcp.json in your project, or ~/.cursor/mcp.json";
const VS_CODE_FILE: &str = ".vscode/mcp.json in your project";
const WINDSURF_FILE: &str = "~/.codeium/windsurf/mcp_config.json";
const ZED_FILE: &str = "Zed's settings.json";

#[derive(Debug, Serialize, ToSchema)]
pub struct Snippet {
    pub client: String,
    /// Where it goes, as a sentence.
    pub place: String,
    pub text: String,
    #[schema(required)]
    pub note: Option<String>,
}

impl Snippet {
    fn new(client: &str, place: &str, text: String) -> Self {
        let note =
            text.contains(REDACTED).then(|| format!("Put your own value in place of {REDACTED}."));
        Self { client: client.into(), place: place.into(), text, note }
    }

    fn run(client: &str, words: &[&str]) -> Self {
        Self::new(
            client,
            "Run this in a terminal.",
            shlex::try_join(words.iter().copied()).unwrap_or_default(),
        )
    }

    fn file(client: &str, file: &str, root: &str, slug: &str, entry: Value) -> Self {
        Self::new(
            client,
            &format!("Add this to {file}."),
            format!("{:#}", json!({ root: { slug: entry } })),
        )
    }

    fn noting(self, note: &str) -> Self {
        Self {
            note: Some(
                [self.note.as_deref(), Some(note)]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            ..self
        }
    }
}

/// Empty for an imported session, and for a URL that no node is in front of.
pub async fn snippets(history: &History, catalog: &Catalog, session: &str) -> Result<Vec<Snippet>> {
    let session = history.session(Some(session)).await?;
    let instance = match &session.mcp_id {
        Some(id) => history.store.instance(&id.as_str().into()).await?,
        None => None,
    };
    let Some(server) = instance.map(|instance| catalog.resolve(instance)).transpose()? else {
        return Ok(Vec::new());
    };
    Ok(match (session.mcp_url, &server.target) {
        (Some(url), _) => snippets_for_url(&server.instance.slug, &url, session.needs_agent_token),
        (None, Target::Command(command))
            if catalog.cluster.deployment.command_refusal.is_none() =>
        {
            by_command(&server, command)
        }
        (None, _) => Vec::new(),
    })
}

pub fn snippets_for_url(slug: &str, url: &str, needs_token: bool) -> Vec<Snippet> {
    let parsed = url::Url::parse(url).ok();
    let is_local = parsed
        .as_ref()
        .and_then(url::Url::host_str)
        .is_none_or(|host| is_loopback(host) || is_local_name(host));
    let is_legacy = parsed.is_some_and(|url| url.path().trim_end_matches('/').ends_with("/sse"));
    let kind = if is_legacy { "sse" } else { "http" };
    let if_token = |words: &'static [&'static str]| if needs_token { words } else { &[] };
    let header = if_token(&["--header", AGENT_TOKEN_HEADER]);
    let add = |client, program| {
        Snippet::run(
            client,
            &[&[program, "mcp", "add", "--transport", kind, slug, url], header].concat(),
        )
    };
    let file = |client, file, root, mut entry: Value| {
        if needs_token && let Some((name, value)) = AGENT_TOKEN_HEADER.split_once(": ") {
            entry["headers"] = json!({ name: value });
        }
        Snippet::file(client, file, root, slug, entry)
    };
    let hosted = |client, place| match Snippet::new(client, place, url.into()) {
        snippet if is_local => snippet.noting(OUT_OF_REACH),
        snippet if needs_token => {
            snippet.noting("It has to be able to send the agent token as a bearer token.")
        }
        snippet => snippet,
    };
    let bridge = [&["-y", "mcp-remote", url], header].concat();
    let variable = if_token(&["--bearer-token-env-var", "STAPLE_AGENT_TOKEN"]);
    vec![
        add("Claude Code", "claude"),
        Snippet::file(
            "Claude Desktop",
            CLAUDE_DESKTOP_FILE,
            "mcpServers",
            slug,
            json!({ "command": "npx", "args": bridge }),
        )
        .noting("That file takes commands only, so mcp-remote carries the connection."),
        Snippet::run("Codex", &[&["codex", "mcp", "add", slug, "--url", url], variable].concat()),
        file("Cursor", CURSOR_FILE, "mcpServers", json!({ "url": url })),
        add("Gemini CLI", "gemini"),
        file("VS Code", VS_CODE_FILE, "servers", json!({ "type": kind, "url": url })),
        file("Windsurf", WINDSURF_FILE, "mcpServers", json!({ "serverUrl": url })),
        file("Zed", ZED_FILE, "context_servers", json!({ "url": url })),
        hosted("Claude.ai", "Add a custom connector in Settings, with this URL."),
        hosted("ChatGPT", "Turn on developer mode in Settings, and add a connector with this URL."),
    ]
}

/// The client starts `staple stdio`. It is named in full, since clients start with a short PATH.
fn by_command(server: &Resolved, command: &CommandLine) -> Vec<Snippet> {
    let staple =
        std::env::current_exe().map_or("staple".into(), |path| path.to_string_lossy().into_owned());
    let slug = &*server.instance.slug;
    let name = server.instance.given_name.as_deref().unwrap_or(slug);
    let mut arguments: Vec<String> =
        ["stdio", "--name", name, "--cwd", &command.folder.to_string_lossy()]
            .map(Into::into)
            .into();
    arguments.extend(
        server
            .variables
            .iter()
            .flat_map(|(name, _)| ["--env".into(), format!("{name}={REDACTED}")]),
    );
    arguments.push("--".into());
    let words = Redactor::default().command(command.words());
    arguments.extend(words.into_iter().map(|word| server.conceal(word)));
    let words: Vec<&str> = std::iter::once(&staple).chain(&arguments).map(String::as_str).collect();
    let entry = json!({ "command": staple, "args": arguments });
    let file = |client, file, root| Snippet::file(client, file, root, slug, entry.clone());
    vec![
        Snippet::run("Claude Code", &[&["claude", "mcp", "add", slug, "--"], &words[..]].concat()),
        file("Claude Desktop", CLAUDE_DESKTOP_FILE, "mcpServers"),
        Snippet::run("Codex", &[&["codex", "mcp", "add", slug, "--"], &words[..]].concat()),
        file("Cursor", CURSOR_FILE, "mcpServers"),
        file(
            "Gemini CLI",
            ".gemini/settings.json in your project, or ~/.gemini/settings.json",
            "mcpServers",
        ),
        Snippet::file(
            "VS Code",
            VS_CODE_FILE,
            "servers",
            slug,
            json!({ "type": "stdio", "command": staple, "args": arguments }),
        ),
        file("Windsurf", WINDSURF_FILE, "mcpServers"),
        file("Zed", ZED_FILE, "context_servers"),
    ]
}
