//! What a server says of itself in its handshake and its lists. While that stays the same from one save
//! to the next, the probe would find the same, and is not run again.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;
use staple_calling::{Serving, ToolList};
use staple_error::Result;
use staple_protocol::revision::server_info;
use staple_protocol::{Json, Payload};
use staple_store::{Filter, Position, Session, Store};
use staple_timeline::{Origin, Outcome};

const HANDSHAKE: &str = "handshake";
/// The lists beside that of the tools, each with the member that holds its items.
const LISTS: [(&str, &str); 3] = [
    ("prompts/list", "prompts"),
    ("resources/list", "resources"),
    ("resources/templates/list", "resourceTemplates"),
];
/// The rest of a tool's definition differs with the revision that it was listed in.
const DEFINING: [&str; 5] = ["title", "description", "inputSchema", "outputSchema", "annotations"];
const MAX_ROWS: usize = 500;

/// A hash of each part.
pub struct Surface(BTreeMap<&'static str, u64>);

impl Surface {
    /// As the rows of this origin have it that were stored after `before` was read.
    pub async fn since(store: &Store, before: &Session, origin: Origin) -> Result<Self> {
        let mut parts = BTreeMap::new();
        let Some(session) = store.session(&before.id).await? else { return Ok(Self(parts)) };
        let after = Position::After(before.last_seq);
        for row in store.page(&session, &Filter::Everything.into(), after, MAX_ROWS).await?.attempts
        {
            let (part, key) = match row.method.as_deref() {
                _ if row.origin != origin || row.outcome() != Outcome::Ok => continue,
                Some("initialize" | "server/discover") => (HANDSHAKE, None),
                method => match LISTS.into_iter().find(|(listed, _)| Some(*listed) == method) {
                    Some((method, key)) => (method, Some(key)),
                    None => continue,
                },
            };
            if !parts.contains_key(part)
                && let Some((_, answer)) =
                    store.events(session.key, row.detail.answer.as_slice()).await?.pop()
                && let Some(result) =
                    Payload::parse(&answer.body).messages().iter().find_map(|one| one.result())
            {
                parts.insert(part, hash_of(result, key));
            }
        }
        Ok(Self(parts))
    }

    /// Keeps the parts that the probe is the first to have seen.
    pub fn keep_as_probed(self, serving: &Serving) {
        let mut known = serving.surface.lock();
        for (part, hash) in self.0 {
            known.entry(part).or_insert(hash);
        }
    }

    /// Says whether it is the same as the last one. Before any probe has seen one, it is not.
    pub fn replace_after_save(self, serving: &Serving) -> bool {
        let mut known = serving.surface.lock();
        !known.is_empty() && std::mem::replace(&mut *known, self.0) == *known
    }
}

/// The lists to ask for after a save, beside the tools. `None` if there is nothing to compare with.
pub fn lists_to_ask(serving: &Serving) -> Option<Vec<&'static str>> {
    let known = serving.surface.lock();
    (!known.is_empty()).then(|| known.keys().copied().filter(|part| *part != HANDSHAKE).collect())
}

fn hash_of(result: Json<'_>, key: Option<&str>) -> u64 {
    let mut hasher = DefaultHasher::new();
    match key {
        Some(key) => result.get(key).map(Json::text).hash(&mut hasher),
        None => {
            let [capabilities, instructions] = result.pick(["capabilities", "instructions"]);
            let offers = ["tools", "prompts", "resources"]
                .map(|name| capabilities.and_then(|all| all.get(name)).is_some());
            let product = server_info(result)
                .map(|info| info.pick(["name", "version"]).map(|word| word.map(Json::text)));
            (offers, product, instructions.map(Json::text)).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// Whether two lists of tools define the same tools in the same way.
pub fn are_same_tools(left: &ToolList, right: &ToolList) -> bool {
    gist(left) == gist(right)
}

fn gist(tools: &ToolList) -> BTreeMap<String, [Option<Value>; 5]> {
    let value = |json: Option<Json<'_>>| serde_json::from_str(json?.text()).ok();
    let entry =
        |tool: Json<'_>| Some((tool.get("name")?.as_str()?.into(), tool.pick(DEFINING).map(value)));
    tools.definitions().into_iter().filter_map(entry).collect()
}
