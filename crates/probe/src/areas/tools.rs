//! Tool names, descriptions and icons.

use std::collections::HashSet;

use staple_protocol::{Json, JsonPath};

use super::capabilities::CAPABILITY_UNDECLARED;
use super::lists::Listing;
use super::schemas;
use crate::check::Need::*;
use crate::check::{Check, checks, info, warning};
use crate::clients::Client::*;
use crate::ledger::{Ledger, Seen};
use crate::wire::{Conversation, quote};

checks! {
    NO_TOOLS = info("no_tools", &[])
        .expects("a server that declares tools is expected to list some")
        .fix("Register the tools before the server accepts clients.");
    TOOL_NAME_REJECTED = warning("tool_name_rejected", &[Tools])
        .expects("a name should be 1 to 64 letters, digits, underscores or hyphens, or some \
                  clients hold back every tool")
        .fix("Rename the tool: keep it short, and use underscores for dots, slashes and spaces.")
        .trips(&[ClaudeAi, ClaudeDesktop, CopilotCli])
        .source("https://github.com/evoila/meho/issues/2745");
    TOOL_NAME_LONG = warning("tool_name_long", &[Tools])
        .expects("a name should stay within 64 characters once a client has put the server's \
                  name before it")
        .fix("Shorten the tool's name, or tell users to give the server a short one.")
        .trips(&[CopilotCli])
        .source("https://github.com/github/copilot-cli/issues/2581");
    TOOL_NAME_DUPLICATE = warning("tool_name_duplicate", &[Tools])
        .expects("each tool should have a name of its own")
        .fix("Rename or remove one of them.")
        .trips(&[AnthropicApi]);
    TOOL_DESCRIPTION_MISSING = info("tool_description_missing", &[Tools])
        .expects("a tool should have a description, which is what a model chooses it by")
        .fix("Say what the tool does, and when to use it.");
    TOOL_DESCRIPTION_LONG = info("tool_description_long", &[Tools])
        .expects("a description should stay within 2,048 characters, past which some \
                  clients cut it")
        .fix("Put what matters first, and move the rest to the parameters or to a resource.");
    ICON_UNSAFE = info("icon_unsafe", &[Tools])
        .expects("an icon should be an https: or data: URI, as clients must reject any other")
        .fix("Serve the icon over HTTPS, or put it inline.");
}

const MAX_NAME_CHARS: usize = 64;
const MAX_PREFIX_CHARS: usize = 16;
const MAX_DESCRIPTION_CHARS: usize = 2_048;

/// One listed tool, and where its faults go.
pub struct Tool<'a> {
    pub name: &'a str,
    pub definition: Json<'a>,
    proof: u64,
    ledger: &'a Ledger,
}

impl Tool<'_> {
    /// `text` goes on from the tool's name.
    pub fn fail(&self, check: &Check, path: &JsonPath, text: &str) {
        let seen = Seen::new(format!("The tool {} {text}", quote(self.name)), self.proof);
        self.ledger.fail(check, seen.in_tool(self.name).at(path));
    }
}

pub async fn examine(talk: &Conversation<'_>, listing: &Listing) {
    let (ledger, count) = (&talk.visit.ledger, listing.items.len());
    ledger.describe(|server| server.tools = server.tools.max(Some(count)));
    let is_empty = count == 0 && talk.capability(&["tools"]).is_some();
    let empty = || Seen::new("tools/list is empty", listing.first.proof());
    ledger.judge(&NO_TOOLS, is_empty.then(empty));

    // It is the user who names a server in their client, and most take the server's own word.
    let name = ledger.describe(|server| server.name.clone()).unwrap_or_default();
    let word = name.rsplit('/').next().filter(|word| (1..=MAX_PREFIX_CHARS).contains(&word.len()));
    let prefix = format!("mcp__{}__", word.unwrap_or("your-server-name").replace(' ', "-"));
    let mut names = HashSet::new();
    for (text, proof) in &listing.items {
        let Some(definition) = Json::parse(text.as_bytes()) else { continue };
        let Some(name) = definition.get("name").and_then(Json::as_str) else { continue };
        let tool = Tool { name: &name, definition, proof: *proof, ledger };
        if !names.insert(name.clone()) {
            tool.fail(&TOOL_NAME_DUPLICATE, &JsonPath::root().key("name"), "is listed twice");
        }
        examine_name(&tool, &prefix);
        examine_task_support(&tool, talk);
        examine_description(&tool);
        schemas::examine(&tool, talk.revision.is_modern() && talk.duplex.is_none());
        // A long list must not keep the probe's deadline from being noticed.
        tokio::task::yield_now().await;
    }
    for check in CHECKS.iter().chain(schemas::CHECKS) {
        match listing.is_whole || listing.first.result().is_none() {
            true => ledger.pass(check),
            false => ledger.saw_part(check, "The list of tools could not be read to its end."),
        }
    }
}

fn examine_name(tool: &Tool<'_>, prefix: &str) {
    let (path, letters) = (JsonPath::root().key("name"), tool.name.chars().count());
    let odd = tool.name.chars().find(|c| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-'));
    let prefixed = prefix.len() + letters;
    if let Some(odd) = odd {
        tool.fail(&TOOL_NAME_REJECTED, &path, &format!("has {odd:?} in its name"));
    } else if !(1..=MAX_NAME_CHARS).contains(&letters) {
        tool.fail(&TOOL_NAME_REJECTED, &path, &format!("has a name of {letters} characters"));
    } else if prefixed > MAX_NAME_CHARS {
        let text = format!("comes to {prefixed} characters behind a prefix such as {prefix}");
        tool.fail(&TOOL_NAME_LONG, &path, &text);
    }
}

fn examine_task_support(tool: &Tool<'_>, talk: &Conversation<'_>) {
    let support = tool.definition.at(&["execution", "taskSupport"]).and_then(Json::as_str);
    let is_undeclared = !talk.revision.is_modern() && talk.capability(&["tasks"]).is_none();
    if is_undeclared && support.as_deref() == Some("required") {
        let path = JsonPath::root().key("execution").key("taskSupport");
        tool.fail(
            &CAPABILITY_UNDECLARED,
            &path,
            "requires a task, and the capabilities have no tasks",
        );
    }
}

fn examine_description(tool: &Tool<'_>) {
    let [description, icons] = tool.definition.pick(["description", "icons"]);
    let path = JsonPath::root().key("description");
    match description.and_then(Json::as_str).unwrap_or_default().trim().chars().count() {
        0 => tool.fail(&TOOL_DESCRIPTION_MISSING, &path, "has no description"),
        1..=MAX_DESCRIPTION_CHARS => {}
        letters => {
            let text = format!("has a description of {letters} characters");
            tool.fail(&TOOL_DESCRIPTION_LONG, &path, &text);
        }
    }
    for (path, icon) in JsonPath::root().key("icons").children(icons.unwrap_or(Json::EMPTY_OBJECT))
    {
        let source = icon.get("src").and_then(Json::as_str);
        if let Some(source) = source.filter(|s| !s.starts_with("https:") && !s.starts_with("data:"))
        {
            tool.fail(
                &ICON_UNSAFE,
                &path.key("src"),
                &format!("has an icon at {}", quote(&source)),
            );
        }
    }
}
