//! The checks on declared capabilities.

use crate::check::Need::*;
use crate::check::{checks, error};
use crate::clients::Client::*;

checks! {
    CAPABILITY_UNDECLARED = error("capability_undeclared", &[])
        .expects("a server must declare each capability that it has, or clients never ask for it")
        .fix("Add it to capabilities, if only as {}.");
    TOOLS_UNDECLARED = error("tools_undeclared", &[Tools])
        .expects("a server that has tools must declare the tools capability")
        .fix("Add \"tools\": {} to capabilities.")
        .trips(&[ClaudeCode, VsCode]);
    CAPABILITY_BROKEN = error("capability_broken", &[])
        .expects("a server must serve the methods of each capability that it declares")
        .fix("Implement the method, or take the capability out.");
    MISSING_RESOURCE_EMPTY = error("missing_resource_empty", &[Modern, Resources])
        .expects("a resource that does not exist must get an error, and never empty contents")
        .fix("Answer with error -32602.");
}
