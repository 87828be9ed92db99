//! The checks on tools' names, descriptions and icons.

use crate::check::Need::*;
use crate::check::{checks, info, warning};
use crate::clients::Client::*;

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
