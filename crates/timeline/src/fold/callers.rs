//! Remembering who is calling, since a legacy client gives its name only once.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;
use smol_str::SmolStr;
use staple_protocol::revision::META_CLIENT_INFO;
use staple_protocol::{Message, Payload};

use super::At;
use super::calls::shortened;
use super::rows::Key;
use crate::{Origin, Scope, clients};

/// How many MCP sessions are remembered. Some clients open one for every call.
const MAX_REMEMBERED: usize = 4_096;

#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// The name to show.
    pub name: Option<SmolStr>,
    /// The `seq` of its `initialize` request.
    pub handshake: Option<u64>,
    /// The name that it gave in `clientInfo`.
    declared: Option<SmolStr>,
    user_agent: SmolStr,
}

/// A client that initialized and was given no MCP session.
#[derive(Clone)]
struct Sessionless {
    caller: Caller,
    /// Differently named clients have used this `User-Agent`, so it identifies none of them.
    ambiguous: bool,
}

#[derive(Clone, Default)]
pub struct Callers {
    by_scope: Recent<Scope, Caller>,
    by_user_agent: Recent<SmolStr, Sessionless>,
    /// The row of the GET that opened each HTTP+SSE stream, before its client had a name.
    openers: Recent<Scope, Key>,
    latest: Option<SmolStr>,
}

impl Callers {
    pub fn identify(&mut self, at: At<'_>, message: Option<&Message<'_>>) -> Caller {
        let event = at.event;
        let user_agent = shortened(event.headers.get("user-agent").unwrap_or_default());
        let initializes = message.is_some_and(|message| message.method() == Some("initialize"));
        let declared = message.and_then(|message| {
            let path: &[_] =
                if initializes { &["clientInfo"] } else { &["_meta", META_CLIENT_INFO] };
            Some(shortened(&message.params().at(path)?.get("name")?.as_str()?))
        });
        let introduces = initializes || declared.is_some();
        let mut caller = match &event.scope {
            _ if introduces => {
                Caller { declared, handshake: initializes.then_some(at.seq), ..Caller::default() }
            }
            Some(scope) => self.by_scope.get(scope).cloned().unwrap_or_default(),
            None => self.sessionless(&user_agent),
        };
        if caller.name.is_none() || event.http_method.is_some() {
            let declared = caller.declared.as_deref();
            caller.name = event
                .client
                .as_deref()
                .map(shortened)
                .or_else(|| clients::identify(event.origin, &event.headers, declared));
        }
        caller.user_agent = user_agent;
        if let Some(scope) = event.scope.as_ref().filter(|_| introduces) {
            // A name in one request's `_meta` does not replace the handshake of its MCP session.
            if initializes || self.by_scope.get(scope).is_none_or(|old| old.handshake.is_none()) {
                self.by_scope.insert(scope.clone(), caller.clone());
            }
        }
        self.latest.clone_from(&caller.name);
        caller
    }

    /// Files a client once its `initialize` has been given an MCP session, or none.
    pub fn initialized(&mut self, at: At<'_>, caller: &Caller) {
        if let Some(scope) = &at.event.scope {
            self.by_scope.insert(scope.clone(), caller.clone());
        } else if at.event.origin == Origin::Agent {
            let earlier = self.by_user_agent.get(&caller.user_agent);
            let ambiguous =
                earlier.is_some_and(|old| old.ambiguous || old.caller.declared != caller.declared);
            let sessionless = Sessionless { caller: caller.clone(), ambiguous };
            self.by_user_agent.insert(caller.user_agent.clone(), sessionless);
        }
    }

    /// Takes in the handshake of an MCP session that began before this run.
    pub fn recall(&mut self, at: At<'_>) {
        self.identify(at, Payload::parse(&at.event.body).messages().first());
    }

    pub fn knows(&self, scope: &Scope) -> bool {
        self.by_scope.get(scope).is_some()
    }

    pub fn latest(&self) -> Option<&SmolStr> {
        self.latest.as_ref()
    }

    pub fn set_opener(&mut self, scope: Scope, row: Key) {
        self.openers.insert(scope, row);
    }

    pub fn opener(&self, scope: &Scope) -> Option<Key> {
        self.openers.get(scope).copied()
    }

    fn sessionless(&self, user_agent: &SmolStr) -> Caller {
        match self.by_user_agent.get(user_agent) {
            Some(known) if known.ambiguous => {
                Caller { handshake: known.caller.handshake, ..Caller::default() }
            }
            Some(known) => known.caller.clone(),
            None => Caller::default(),
        }
    }
}

/// A map that forgets its oldest keys.
#[derive(Clone)]
struct Recent<K, V> {
    values: HashMap<K, V>,
    order: VecDeque<K>,
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self { values: HashMap::default(), order: VecDeque::new() }
    }
}

impl<K: Clone + Eq + Hash, V> Recent<K, V> {
    fn get(&self, key: &K) -> Option<&V> {
        self.values.get(key)
    }

    fn insert(&mut self, key: K, value: V) {
        if self.values.insert(key.clone(), value).is_none() {
            self.order.push_back(key);
        }
        if self.order.len() > MAX_REMEMBERED
            && let Some(oldest) = self.order.pop_front()
        {
            self.values.remove(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Event;

    #[test]
    fn no_name_is_kept_whole() {
        let long = "n".repeat(100_000);
        let body = format!(
            r#"{{"id":1,"method":"initialize","params":{{"clientInfo":{{"name":"{long}"}}}}}}"#
        );
        let headers = [("user-agent", &long)].into_iter().collect();
        let event = Event { headers, client: Some(long.as_str().into()), ..Event::default() };
        let at = At { seq: 1, event: &event };
        let caller = Callers::default().identify(at, Message::parse(&body).as_ref());
        for kept in [caller.name.unwrap(), caller.declared.unwrap(), caller.user_agent] {
            assert!(kept.len() < 300);
        }
    }
}
