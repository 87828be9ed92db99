//! The clients that checks can name, and what a report means for each.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Report, Severity, Status, Transport};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// Nothing gets through.
    Every,
    ClaudeAi,
    ClaudeDesktop,
    ClaudeCode,
    ChatGpt,
    Codex,
    Cursor,
    VsCode,
    GeminiCli,
    Grok,
    CopilotCli,
    AndroidStudio,
    Junie,
    Opencode,
    McpRemote,
    WebPages,
    AnthropicApi,
    TypeScriptSdk,
    JavaSdk,
    GoSdk,
    CSharpSdk,
}

use Client::*;

/// These always get a verdict. Any other gets one when a finding names it.
const COMMON: [Client; 9] =
    [ClaudeAi, ClaudeDesktop, ClaudeCode, ChatGpt, Codex, Cursor, VsCode, GeminiCli, Grok];
/// These run elsewhere, and cannot start a command.
const HOSTED: [Client; 2] = [ClaudeAi, ChatGpt];

impl Client {
    pub fn name(self) -> &'static str {
        match self {
            Every => "Every client",
            ClaudeAi => "Claude.ai",
            ClaudeDesktop => "Claude Desktop",
            ClaudeCode => "Claude Code",
            ChatGpt => "ChatGPT",
            Codex => "Codex",
            Cursor => "Cursor",
            VsCode => "VS Code",
            GeminiCli => "Gemini CLI",
            Grok => "Grok",
            CopilotCli => "Copilot CLI",
            AndroidStudio => "Android Studio",
            Junie => "Junie",
            Opencode => "opencode",
            McpRemote => "mcp-remote",
            WebPages => "Clients in a web page",
            AnthropicApi => "Anthropic's API",
            TypeScriptSdk => "TypeScript SDK",
            JavaSdk => "Java SDK",
            GoSdk => "Go SDK",
            CSharpSdk => "C# SDK",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    pub client: String,
    pub standing: Standing,
    /// What the verdict rests on. The probe never runs the client itself.
    pub basis: String,
    /// The codes of the findings that it rests on.
    pub codes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// A finding is one that this client is known to trip on.
    Trips,
    /// The probe could not get far enough to say.
    Unknown,
    /// The server breaks the specification, though not in a way known to stop this client.
    AtRisk,
    /// Nothing known stands in its way.
    Clear,
}

pub fn verdicts(report: &Report) -> Vec<Verdict> {
    let mut names: Vec<&str> = COMMON.iter().map(|client| client.name()).collect();
    for name in report.findings.iter().flat_map(|finding| &finding.clients) {
        if name != Every.name() && !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    names.into_iter().map(|name| verdict(report, name)).collect()
}

fn verdict(report: &Report, client: &str) -> Verdict {
    let names_it = |clients: &[String]| clients.iter().any(|name| name == client);
    let stops_it = |clients: &[String]| names_it(clients) || clients == [Every.name()];
    let codes = |wanted: &dyn Fn(&crate::Finding) -> bool| {
        let mut codes: Vec<_> =
            report.findings.iter().filter(|f| wanted(f)).map(|f| f.code.clone()).collect();
        codes.dedup();
        codes
    };
    let own_checks = |status| {
        let own = report.checks.iter().filter(|result| names_it(&result.check.clients));
        own.filter(|result| result.status == status).count()
    };
    let (trips, errors) =
        (codes(&|f| stops_it(&f.clients)), codes(&|f| f.severity == Severity::Error));
    let (passed, not_run) = (own_checks(Status::Passed), own_checks(Status::NotRun));
    let faults = match (passed, not_run) {
        (0, 0) => "No fault that it is known to trip on applies to this server".into(),
        (0, _) => "None of the faults that it is known to trip on could be checked for".into(),
        (_, 0) => format!("Checked for {} that it is known to trip on", count(passed, "fault")),
        _ => format!(
            "Checked for {passed} of the {} that it is known to trip on",
            count(passed + not_run, "fault")
        ),
    };
    let (standing, mut basis, codes) = if !trips.is_empty() {
        let basis = format!("The server has {} that it trips on.", count(trips.len(), "fault"));
        (Standing::Trips, basis, trips)
    } else if report.server.tools.is_none() {
        (Standing::Unknown, format!("{faults}. The probe did not get as far as the tools."), vec![])
    } else if !errors.is_empty() {
        let rules = count(errors.len(), "rule");
        let basis = format!("{faults}. The server breaks {rules} of the specification.");
        (Standing::AtRisk, basis, errors)
    } else {
        (Standing::Clear, format!("{faults}. Nothing breaks the specification."), vec![])
    };
    if report.server.transport == Some(Transport::Stdio)
        && HOSTED.iter().any(|c| c.name() == client)
    {
        basis += " It cannot start a command, so it gets here only through a relay.";
    }
    Verdict { client: client.into(), standing, basis, codes }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
