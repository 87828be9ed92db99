//! Answering what a server asks in the middle of `staple call`.

use serde_json::json;
use staple_calling::typed_arguments;
use staple_protocol::Json;

use super::calls::name_in;
use super::{complain, indented, note, plain, prompt};

const CANCEL: &str = r#"{"action":"cancel"}"#;

#[derive(Default)]
pub struct Answerer {
    pub accepts: bool,
    /// Each a `NAME=VALUE`.
    pub answers: Vec<String>,
}

impl Answerer {
    /// The JSON text of a result, or why the request is turned down.
    pub async fn answer(&self, method: &str, params: &str) -> Result<String, String> {
        let params = Json::parse(params.as_bytes()).unwrap_or(Json::EMPTY_OBJECT);
        if method != "elicitation/create" {
            return sample(params).await.ok_or_else(|| "The user gave no answer.".into());
        }
        let [message, url, schema] = params.pick(["message", "url", "requestedSchema"]);
        note(&format!(
            "The server asks: {}",
            plain(&message.and_then(Json::as_str).unwrap_or_default())
        ));
        let answer = match url.and_then(Json::as_str) {
            Some(url) => self.visit(&url).await,
            None => self.fill(schema.unwrap_or(Json::EMPTY_OBJECT)).await,
        };
        Ok(answer.unwrap_or(CANCEL.into()))
    }

    /// It is for the user to open the URL, once they have read where it leads.
    async fn visit(&self, url: &str) -> Option<String> {
        note(&format!("It wants you to visit {}", plain(url)));
        if !url.starts_with("https://") && !url.starts_with("http://") {
            complain("That is not a web address, so it is cancelled.");
            return None;
        }
        let goes =
            self.accepts || prompt::is_possible() && prompt::confirm("Will you?").await.ok()?;
        goes.then(|| json!({ "action": "accept" }).to_string())
    }

    async fn fill(&self, schema: Json<'_>) -> Option<String> {
        let fields = schema.get("properties").map(Json::members).unwrap_or_default();
        // One call may bring several forms, and each takes the answers that are its own.
        let is_asked = |pair: &&String| fields.iter().any(|(name, _)| name_in(pair) == name);
        let mut pairs: Vec<_> = self.answers.iter().filter(is_asked).cloned().collect();
        if !self.accepts && self.answers.is_empty() {
            if !prompt::is_possible() {
                complain(
                    "Nobody is here to answer, so it is cancelled. `staple call` takes --answer \
                     and --accept.",
                );
                return None;
            }
            for (name, field) in &fields {
                pairs.extend(ask_field(name, *field, schema).await?);
            }
        }
        let required = schema.get("required").map(Json::elements).unwrap_or_default();
        let is_unanswered = |name: &str| {
            schema.at(&["properties", name, "default"]).is_none()
                && pairs.iter().all(|pair| name_in(pair) != name)
        };
        for name in required.into_iter().filter_map(Json::as_str).filter(|name| is_unanswered(name))
        {
            complain(&format!("The form requires \"{name}\", and is sent without it."));
        }
        let content = typed_arguments(Some(schema), None, &pairs)
            .inspect_err(|error| complain(&error.message));
        Some(format!(r#"{{"action":"accept","content":{}}}"#, content.ok()?))
    }
}

/// Gives a `NAME=VALUE` that fits, or none for a field that is left blank. `None` cancels.
async fn ask_field(name: &str, field: Json<'_>, schema: Json<'_>) -> Option<Option<String>> {
    let [description, choices, default] = field.pick(["description", "enum", "default"]);
    let hints = [
        description.and_then(Json::as_str).map(String::from),
        choices.map(|choices| format!("one of {choices}")),
        default.map(|default| format!("default {default}")),
    ];
    let hints: Vec<_> = hints.into_iter().flatten().collect();
    let label =
        if hints.is_empty() { name.into() } else { format!("{name} ({})", hints.join("; ")) };
    loop {
        let value = prompt::ask(&format!("  {}", plain(&label)), false).await.ok()??;
        let pair = [format!("{name}={value}")];
        match typed_arguments(Some(schema), None, &pair) {
            Err(error) if !value.is_empty() => complain(&error.message),
            _ => return Some(pair.into_iter().find(|_| !value.is_empty())),
        }
    }
}

async fn sample(params: Json<'_>) -> Option<String> {
    prompt::is_possible().then_some(())?;
    let messages = params.get("messages").map(Json::pretty).unwrap_or_default();
    note(&format!(
        "The server asks for a model's reply to:\n{}",
        indented(&messages, 2).trim_end()
    ));
    let text = prompt::ask("  Your reply", false).await.ok()?.filter(|text| !text.is_empty())?;
    let content = json!({ "type": "text", "text": text });
    Some(json!({ "role": "assistant", "model": "by hand", "content": content }).to_string())
}
