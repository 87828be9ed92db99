//! Whether a result has the shape that MCP gives it, as far as the official SDKs insist.

use staple_protocol::{Json, JsonPath};

use crate::{Blame, Note};

/// At about four bytes to a token, this is where Claude Code stops passing a result on.
const LARGE_RESULT_BYTES: usize = 100_000;

#[derive(Clone, Copy)]
enum Shape {
    Text,
    Number,
    /// An object that has at least these members.
    Object(&'static [(&'static str, Shape)]),
    List(&'static Shape),
    /// A block of text, an image or the like, by its `type`.
    Content,
}

use Shape::{Content, List, Number, Object, Text};

const RESULTS: &[(&str, Shape)] = &[
    ("tools/call", Object(&[("content", List(&Content))])),
    (
        "tools/list",
        Object(&[(
            "tools",
            List(&Object(&[("name", Text), ("inputSchema", Object(&[("type", Text)]))])),
        )]),
    ),
    (
        "initialize",
        Object(&[
            ("protocolVersion", Text),
            ("capabilities", Object(&[])),
            ("serverInfo", Object(&[("name", Text), ("version", Text)])),
        ]),
    ),
    (
        "server/discover",
        Object(&[("supportedVersions", List(&Text)), ("capabilities", Object(&[]))]),
    ),
    ("prompts/list", Object(&[("prompts", List(&Object(&[("name", Text)])))])),
    (
        "prompts/get",
        Object(&[("messages", List(&Object(&[("role", Text), ("content", Content)])))]),
    ),
    ("resources/list", Object(&[("resources", List(&Object(&[("uri", Text), ("name", Text)])))])),
    ("resources/read", Object(&[("contents", List(&Object(&[("uri", Text)])))])),
    (
        "resources/templates/list",
        Object(&[("resourceTemplates", List(&Object(&[("uriTemplate", Text), ("name", Text)])))]),
    ),
    ("completion/complete", Object(&[("completion", Object(&[("values", List(&Text))]))])),
];

const CONTENT: &[(&str, Shape)] = &[
    ("text", Object(&[("text", Text)])),
    ("image", Object(&[("data", Text), ("mimeType", Text)])),
    ("audio", Object(&[("data", Text), ("mimeType", Text)])),
    ("resource_link", Object(&[("uri", Text), ("name", Text)])),
    ("resource", Object(&[("resource", Object(&[("uri", Text)]))])),
];

/// What a modern revision adds to every result that can be cached.
const CACHEABLE: Shape = Object(&[("ttlMs", Number), ("cacheScope", Text)]);

/// Where a value first departs from its shape, as steps back up to the root, and how.
type Mismatch = (Vec<Step>, String);

enum Step {
    Key(&'static str),
    Index(usize),
}

pub fn invalid(method: &str, result: Json<'_>, is_modern: bool) -> Option<Note> {
    let shape =
        RESULTS.iter().find(|(name, _)| *name == method).map_or(Object(&[]), |(_, shape)| *shape);
    let is_cacheable = is_modern
        && (method.ends_with("/list") || matches!(method, "resources/read" | "server/discover"));
    let checked = check(shape, result)
        .and_then(|()| if is_cacheable { check(CACHEABLE, result) } else { Ok(()) });
    let (steps, why) = checked.err()?;
    let path = steps.iter().rev().fold(JsonPath::root(), |path, step| match step {
        Step::Key(key) => path.key(key),
        Step::Index(index) => path.index(*index),
    });
    let message = format!("The result is not valid MCP for {method}: {path} {why}.");
    Some(
        Note::new("invalid_result", Blame::Server, message).at(&path).fix(
            "Clients built on the official SDKs reject the whole answer, so correct that part.",
        ),
    )
}

pub fn not_json_rpc() -> Note {
    Note::new(
        "invalid_result",
        Blame::Server,
        "The answer lacks \"jsonrpc\":\"2.0\", so clients discard it.",
    )
    .fix("Put that member in every message.")
}

fn check(shape: Shape, value: Json<'_>) -> Result<(), Mismatch> {
    let needs = |fits: bool, what: &str| {
        if fits { Ok(()) } else { Err((Vec::new(), format!("must be {what}"))) }
    };
    let under = |step: Step| {
        move |(mut steps, why): Mismatch| {
            steps.push(step);
            (steps, why)
        }
    };
    match shape {
        Text => needs(value.is_string(), "a string"),
        Number => needs(value.is_number(), "a number"),
        Object(members) => {
            needs(value.is_object(), "an object")?;
            members.iter().try_for_each(|(key, shape)| {
                let member = value.get(key).ok_or_else(|| (Vec::new(), "is missing".into()));
                member.and_then(|member| check(*shape, member)).map_err(under(Step::Key(key)))
            })
        }
        List(shape) => {
            needs(value.is_array(), "an array")?;
            let mut elements = value.elements().into_iter().enumerate();
            elements.try_for_each(|(index, element)| {
                check(*shape, element).map_err(under(Step::Index(index)))
            })
        }
        Content => {
            needs(value.is_object(), "an object")?;
            let kind = value.get("type").and_then(Json::as_str).unwrap_or_default();
            match CONTENT.iter().find(|(name, _)| *name == kind) {
                Some((_, shape)) => check(*shape, value),
                None => needs(false, "text, image, audio, resource or resource_link")
                    .map_err(under(Step::Key("type"))),
            }
        }
    }
}

/// A tool's result that would fill much of a model's context. Images and audio are not text to it.
pub fn too_large(result: Json<'_>) -> Option<Note> {
    if result.text().len() < LARGE_RESULT_BYTES {
        return None;
    }
    let blocks = result.get("content").map(Json::elements).unwrap_or_default();
    let media =
        blocks.into_iter().filter_map(|block| block.get("data")).map(|data| data.text().len());
    let bytes = Some(result.text().len() - media.sum::<usize>())
        .filter(|bytes| *bytes >= LARGE_RESULT_BYTES)?;
    let message = format!(
        "The result is {} kB, roughly {},000 tokens. Clients cut or refuse results of this size.",
        bytes / 1000,
        bytes / 4000
    );
    Some(
        Note::new("large_result", Blame::Server, message)
            .fix("Return a page or a summary, or a link to a resource."),
    )
}
