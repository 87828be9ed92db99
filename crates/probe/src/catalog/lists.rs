//! The checks on lists and their pages.

use crate::check::Need::*;
use crate::check::{checks, error, info, warning};

checks! {
    CURSOR_REPEATS = error("cursor_repeats", &[Pages])
        .expects("each page must lead on to a new one, or a client asks for ever")
        .fix("Leave nextCursor out of the last page. An empty string counts as a cursor.");
    CURSOR_REFUSED = error("cursor_refused", &[Pages])
        .expects("a server must accept a cursor that it has just given")
        .fix("Read params.cursor as you wrote nextCursor, or leave nextCursor out.");
    LIST_ENDLESS = warning("list_endless", &[Pages])
        .expects("a list should end within 1,000 pages and a few seconds, since clients fetch all \
                  of it as they connect")
        .fix("Leave nextCursor out of the last page, or make the pages larger.");
    CACHE_SCOPE_VARIES = error("cache_scope_varies", &[Modern, Pages])
        .expects("every page of one list must have the same cacheScope")
        .fix("Decide the scope once for the whole list.");
    TOOL_LIST_VARIES = info("tool_list_varies", &[Tools])
        .expects("the same tools should come in the same order, so that prompts can be cached")
        .fix("Sort the tools, or keep them in the order in which they were registered.");
    RESOURCE_URI_INVALID = error("resource_uri_invalid", &[Resources])
        .expects("a resource's uri must be an absolute URI")
        .fix("Give it a scheme, as in file:///notes.txt or app://notes.");
}
