//! The shape of each result and notification that a server sends, revision by revision.
//!
//! `resultType` is left out, since clients must take its absence for `complete`.

use super::Shape::{self, *};
use super::{Member, optional, required};
use crate::revision::Revision::*;

const ANY_OBJECT: Shape = Object(&[]);
const TEXTS: Shape = List(&Text);
const ROLE: Shape = OneOf(&["user", "assistant"]);

const NAME: Member = required("name", Text);
const TITLE: Member = optional("title", Text).since(June2025);
const DESCRIPTION: Member = optional("description", Text);
const MIME_TYPE: Member = optional("mimeType", Text);
const META: Member = optional("_meta", ANY_OBJECT).since(June2025);
const NEXT_CURSOR: Member = optional("nextCursor", Text);
const LIST_CHANGED: Member = optional("listChanged", Flag);

const ICON: Shape = Object(&[
    required("src", Text),
    MIME_TYPE,
    optional("sizes", TEXTS),
    optional("theme", OneOf(&["light", "dark"])),
]);
const ICONS: Member = optional("icons", List(&ICON)).since(November2025);

const ANNOTATIONS: Member = optional(
    "annotations",
    Object(&[
        optional("audience", List(&ROLE)),
        optional("priority", Fraction),
        optional("lastModified", Text).since(June2025),
    ]),
);

const IMPLEMENTATION: Shape = Object(&[
    NAME,
    required("version", Text),
    TITLE,
    DESCRIPTION.since(November2025),
    optional("websiteUrl", Text).since(November2025),
    ICONS,
]);

const CAPABILITIES: Shape = Object(&[
    optional("tools", Object(&[LIST_CHANGED])),
    optional("prompts", Object(&[LIST_CHANGED])),
    optional("resources", Object(&[LIST_CHANGED, optional("subscribe", Flag)])),
    optional("logging", ANY_OBJECT),
    optional("experimental", ANY_OBJECT),
    optional("completions", ANY_OBJECT).since(March2025),
    optional("tasks", ANY_OBJECT).since(November2025).until(November2025),
    optional("extensions", ANY_OBJECT).since(July2026),
]);

const OBJECT_SCHEMA: Shape = Object(&[required("type", OneOf(&["object"]))]);
const TOOL_ANNOTATIONS: Shape = Object(&[
    optional("title", Text),
    optional("readOnlyHint", Flag),
    optional("destructiveHint", Flag),
    optional("idempotentHint", Flag),
    optional("openWorldHint", Flag),
]);
const EXECUTION: Shape =
    Object(&[optional("taskSupport", OneOf(&["forbidden", "optional", "required"]))]);
const TOOL: Shape = Object(&[
    NAME,
    TITLE,
    DESCRIPTION,
    required("inputSchema", OBJECT_SCHEMA),
    optional("outputSchema", OBJECT_SCHEMA).since(June2025).until(November2025),
    optional("outputSchema", ANY_OBJECT).since(July2026),
    optional("annotations", TOOL_ANNOTATIONS).since(March2025),
    optional("execution", EXECUTION).since(November2025).until(November2025),
    ICONS,
    META,
]);

const PROMPT_ARGUMENT: Shape = Object(&[NAME, TITLE, DESCRIPTION, optional("required", Flag)]);
const PROMPT: Shape =
    Object(&[NAME, TITLE, DESCRIPTION, optional("arguments", List(&PROMPT_ARGUMENT)), ICONS, META]);

const RESOURCE: Shape = Object(&[
    required("uri", Text),
    NAME,
    TITLE,
    DESCRIPTION,
    MIME_TYPE,
    optional("size", Count),
    ANNOTATIONS,
    ICONS,
    META,
]);
const RESOURCE_TEMPLATE: Shape = Object(&[
    required("uriTemplate", Text),
    NAME,
    TITLE,
    DESCRIPTION,
    MIME_TYPE,
    ANNOTATIONS,
    ICONS,
    META,
]);
const RESOURCE_CONTENTS: Shape =
    Object(&[required("uri", Text), MIME_TYPE, optional("text", Text), optional("blob", Text)]);

const MEDIA: Shape = Object(&[required("data", Text), required("mimeType", Text), ANNOTATIONS]);
const CONTENT: Shape = Tagged(&[
    ("text", Object(&[required("text", Text), ANNOTATIONS])),
    ("image", MEDIA),
    ("audio", MEDIA),
    ("resource", Object(&[required("resource", RESOURCE_CONTENTS), ANNOTATIONS])),
    ("resource_link", RESOURCE),
]);
const PROMPT_MESSAGE: Shape = Object(&[required("role", ROLE), required("content", CONTENT)]);
const COMPLETION: Shape =
    Object(&[required("values", TEXTS), optional("total", Count), optional("hasMore", Flag)]);

pub const RESULTS: &[(&str, Shape)] = &[
    (
        "tools/call",
        Object(&[
            required("content", List(&CONTENT)),
            optional("isError", Flag),
            optional("structuredContent", ANY_OBJECT).since(June2025).until(November2025),
        ]),
    ),
    ("tools/list", Object(&[required("tools", List(&TOOL)), NEXT_CURSOR])),
    (
        "initialize",
        Object(&[
            required("protocolVersion", Text),
            required("capabilities", CAPABILITIES),
            required("serverInfo", IMPLEMENTATION),
            optional("instructions", Text),
        ]),
    ),
    (
        "server/discover",
        Object(&[
            required("supportedVersions", TEXTS),
            required("capabilities", CAPABILITIES),
            optional("instructions", Text),
            optional(
                "_meta",
                Object(&[optional(crate::revision::META_SERVER_INFO, IMPLEMENTATION)]),
            ),
        ]),
    ),
    ("prompts/list", Object(&[required("prompts", List(&PROMPT)), NEXT_CURSOR])),
    ("prompts/get", Object(&[required("messages", List(&PROMPT_MESSAGE)), DESCRIPTION])),
    ("resources/list", Object(&[required("resources", List(&RESOURCE)), NEXT_CURSOR])),
    ("resources/read", Object(&[required("contents", List(&RESOURCE_CONTENTS))])),
    (
        "resources/templates/list",
        Object(&[required("resourceTemplates", List(&RESOURCE_TEMPLATE)), NEXT_CURSOR]),
    ),
    ("completion/complete", Object(&[required("completion", COMPLETION)])),
    ("tasks/list", Object(&[required("tasks", List(&ANY_OBJECT)), NEXT_CURSOR])),
];

/// What a modern revision adds to every result that can be cached.
pub const CACHEABLE: Shape = Object(&[
    required("ttlMs", Count).since(July2026),
    required("cacheScope", OneOf(&["public", "private"])).since(July2026),
]);

const LOG_LEVEL: Shape =
    OneOf(&["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]);

pub const NOTIFICATIONS: &[(&str, Shape)] = &[
    (
        "notifications/message",
        Object(&[required("level", LOG_LEVEL), required("data", Any), optional("logger", Text)]),
    ),
    (
        "notifications/progress",
        Object(&[
            required("progressToken", Any),
            required("progress", Number),
            optional("total", Number),
            optional("message", Text).since(March2025),
        ]),
    ),
    ("notifications/resources/updated", Object(&[required("uri", Text)])),
    ("notifications/subscriptions/acknowledged", Object(&[required("notifications", ANY_OBJECT)])),
];
