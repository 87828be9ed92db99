//! Arguments and answers that are passwords: by their names, or because the server has said so.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use foldhash::HashSet;

use super::escapes::Layers;
use super::known::MIN_SECRET_BYTES;
use super::{names, shapes};
use crate::Json;

/// How many fields a server can declare as passwords.
const MAX_DECLARED: usize = 1_024;

/// A schema that declares a password has one of these in it.
static DECLARING: LazyLock<AhoCorasick> =
    LazyLock::new(|| shapes::searcher(["assword", "assphrase", "writeOnly"]));

/// The fields that a server's schemas have declared as passwords, under names that do not say so.
#[derive(Default)]
pub struct PasswordFields {
    /// Pairs of a tool's name and the name of an argument.
    arguments: HashSet<(String, String)>,
    /// The fields of elicitations that have yet to be answered.
    asked: Vec<String>,
    /// Passwords too short to be looked for everywhere. They match only as a whole value.
    short: HashSet<String>,
}

impl PasswordFields {
    pub fn learn_value(&mut self, password: &str) {
        if password.len() < MIN_SECRET_BYTES && self.short.len() < MAX_DECLARED {
            self.short.insert(password.into());
        }
    }

    /// Takes in the tool lists and the elicitations in a server's message.
    pub fn learn_from(&mut self, body: &[u8]) {
        let may_declare =
            memchr::memmem::find(body, b"Schema\"").is_some() && DECLARING.is_match(body);
        if !may_declare {
            return;
        }
        let Some(json) = Json::parse(body).filter(|json| !json.is_too_deep()) else { return };
        let mut unvisited = vec![json];
        while let Some(value) = unvisited.pop() {
            let keys = ["name", "inputSchema", "message", "requestedSchema"];
            match value.pick(keys) {
                [Some(tool), Some(schema), ..] => {
                    let tool = tool.as_str().unwrap_or_default();
                    let room = MAX_DECLARED.saturating_sub(self.arguments.len());
                    let fields = declared(schema, "").into_iter().take(room);
                    self.arguments.extend(fields.map(|field| (tool.to_string(), field)));
                }
                [.., message, Some(schema)] => {
                    let message = message.and_then(Json::as_str).unwrap_or_default();
                    self.asked.extend(declared(schema, &message));
                    self.asked.drain(..self.asked.len().saturating_sub(MAX_DECLARED));
                }
                _ => {
                    unvisited.extend(value.members().into_iter().map(|(_, member)| member));
                    unvisited.extend(value.elements());
                }
            }
        }
    }

    /// The strings and numbers in a client's message that are passwords.
    pub fn find<'a>(&mut self, layers: &'a Layers<'_>) -> Vec<Json<'a>> {
        let mut passwords = Vec::new();
        let is_worth_reading = !self.arguments.is_empty()
            || !self.asked.is_empty()
            || !self.short.is_empty()
            || layers.iter().any(|(_, layer)| shapes::has_secret_name(layer));
        if !is_worth_reading {
            return passwords;
        }
        let json = Json::parse(layers.written()).filter(|json| !json.is_too_deep());
        let mut unvisited = Vec::from_iter(json);
        while let Some(value) = unvisited.pop() {
            passwords.extend(self.declared_in(value));
            for (name, member) in value.members() {
                let is_short = member.as_str().is_some_and(|text| self.short.contains(&*text));
                if is_short || names::is_secret_member(&name) {
                    passwords.push(member);
                    passwords.extend(member.elements());
                }
                unvisited.push(member);
            }
            unvisited.extend(value.elements());
        }
        passwords.retain(|password| password.is_string() || password.is_number());
        passwords
    }

    /// The declared passwords, if `value` is a call's parameters or an elicitation's answer.
    fn declared_in<'a>(&mut self, value: Json<'a>) -> Vec<Json<'a>> {
        let (fields, tool) = match value.pick(["name", "arguments", "action", "content"]) {
            [Some(tool), Some(arguments), ..] => (arguments.members(), tool.as_str()),
            [.., Some(_), Some(content)] => (content.members(), None),
            _ => return Vec::new(),
        };
        let mut is_declared = |field: &str| match &tool {
            Some(tool) => self.arguments.contains(&(tool.to_string(), field.to_owned())),
            None => {
                let place = self.asked.iter().position(|asked| asked == field);
                place.map(|place| self.asked.remove(place)).is_some()
            }
        };
        fields.into_iter().filter(|(field, _)| is_declared(field)).map(|(_, it)| it).collect()
    }
}

/// The properties of a schema that are passwords. `message` is what an elicitation says to its user.
fn declared(schema: Json<'_>, message: &str) -> Vec<String> {
    let properties = schema.get("properties").map(Json::members).unwrap_or_default();
    let asks_for_password = properties.len() == 1 && names::mentions_password(message);
    let is_password = |property: Json<'_>| {
        let [kind, format, title, write_only, choices] =
            property.pick(["type", "format", "title", "writeOnly", "enum"]);
        let is_text = kind.and_then(Json::as_str).as_deref() == Some("string") && choices.is_none();
        format.and_then(Json::as_str).as_deref() == Some("password")
            || write_only.is_some_and(Json::is_true)
            || title.and_then(Json::as_str).is_some_and(|title| names::is_password(&title))
            || (is_text && asks_for_password)
    };
    let passwords = properties.iter().filter(|(_, property)| is_password(*property));
    passwords.map(|(name, _)| name.to_string()).collect()
}
