//! The credentials that agents have sent to this node's server. They never leave its memory.
//!
//! A caller is known by a keyed hash of its credentials, and never by its client's name. A new token
//! renews a caller once the server has accepted it, if it says the same in its claims, was issued for
//! that caller's refresh token, or takes over that caller's MCP session.

use hashlink::LruCache;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use smol_str::SmolStr;
use staple_client::{Credentials, credentials_in};
use staple_protocol::Json;
use staple_timeline::{Event, EventKind, Scope};
use utoipa::ToSchema;

use crate::identity::{bearer, subject};

/// How many of each kind of thing are remembered. The ones unused for longest are forgotten first.
const REMEMBERED: usize = 2_048;
const MAX_LISTED: usize = 20;

type CallerId = SmolStr;

pub struct HeldCredentials(Mutex<Held>);

/// An agent whose credentials the user may pick for a call.
#[derive(Serialize, ToSchema)]
pub struct AgentCaller {
    pub id: String,
    /// The name of the client that last used them.
    #[schema(required)]
    pub client: Option<String>,
    /// The `sub` of its token, if that is a JWT. Staple does not verify it.
    #[schema(required)]
    pub subject: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub last_seen: Timestamp,
}

struct Held {
    callers: LruCache<CallerId, HeldCaller>,
    /// Saves working the hash out for every request.
    ids: LruCache<Credentials, CallerId>,
    sessions: LruCache<Scope, SessionOwner>,
    /// By exchange, the requests whose response has yet to say whether the server accepts them.
    unanswered: LruCache<u64, (CallerId, Credentials)>,
    refreshes: Refreshes,
}

struct HeldCaller {
    credentials: Credentials,
    client: Option<SmolStr>,
    last_seen: Timestamp,
    was_accepted: bool,
    renewed_as: Option<CallerId>,
}

#[derive(Clone, PartialEq)]
enum SessionOwner {
    One(CallerId),
    /// Several callers take turns in it, so it says nothing of who is who.
    Several,
}

/// What the server's token endpoint has been seen to issue, where that is behind the edge.
struct Refreshes {
    /// The access token that came with each refresh token.
    access_by_refresh: LruCache<String, String>,
    /// By exchange, the refresh token that is being traded.
    trading: LruCache<u64, String>,
    /// The access token that each one has replaced.
    earlier_by_access: LruCache<String, String>,
}

impl Default for HeldCredentials {
    fn default() -> Self {
        Self(Mutex::new(Held {
            callers: LruCache::new(REMEMBERED),
            ids: LruCache::new(REMEMBERED),
            sessions: LruCache::new(REMEMBERED),
            unanswered: LruCache::new(REMEMBERED),
            refreshes: Refreshes {
                access_by_refresh: LruCache::new(REMEMBERED),
                trading: LruCache::new(REMEMBERED),
                earlier_by_access: LruCache::new(REMEMBERED),
            },
        }))
    }
}

impl HeldCredentials {
    /// Takes in an agent's MCP request, before it is redacted, and gives the id of its caller.
    pub fn see_request(
        &self,
        request: &Event,
        id_of: impl Fn(&Credentials) -> String,
    ) -> Option<CallerId> {
        let credentials = credentials_in(&request.headers, request.path.as_deref()?);
        if credentials.is_empty() {
            return None;
        }
        let mut held = self.0.lock();
        let id = held.ids.get(&credentials).cloned().unwrap_or_else(|| {
            let id = CallerId::from(id_of(&credentials));
            held.ids.insert(credentials.clone(), id.clone());
            id
        });
        if let Some(caller) = held.callers.get_mut(&id) {
            caller.last_seen = request.time;
            // A token that is used again was not renewed: the other one is somebody else's.
            if caller.renewed_as.take().is_some()
                && let Some(scope) = &request.scope
            {
                held.sessions.insert(scope.clone(), SessionOwner::Several);
            }
        } else {
            let caller = HeldCaller {
                credentials: credentials.clone(),
                client: None,
                last_seen: request.time,
                was_accepted: false,
                renewed_as: None,
            };
            held.callers.insert(id.clone(), caller);
        }
        held.unanswered.insert(request.exchange?, (id.clone(), credentials));
        Some(id)
    }

    /// Takes in any other event of the agents' run, before it is redacted.
    pub fn see(&self, event: &Event) {
        let Some(exchange) = event.exchange else { return };
        if event.kind == EventKind::Http {
            self.0.lock().refreshes.see(exchange, event);
        }
        if let Some(status) = event.status {
            let mut held = self.0.lock();
            if let Some((id, credentials)) = held.unanswered.remove(&exchange)
                && (200..300).contains(&status)
            {
                held.accept(id, credentials, event.scope.as_ref());
            }
        }
    }

    pub fn name(&self, id: &CallerId, client: Option<&SmolStr>) {
        if let Some(caller) = self.0.lock().callers.peek_mut(id) {
            caller.client = client.cloned();
        }
    }

    /// A caller's credentials, as they were last renewed.
    pub fn of(&self, id: &str) -> Option<Credentials> {
        let held = self.0.lock();
        Some(held.callers.peek(&held.latest(id)?)?.credentials.clone())
    }

    /// The id that a recorded request's caller has now, if it is held.
    pub fn caller_of(&self, request: &Event) -> Option<String> {
        let held = self.0.lock();
        let by_session = || match held.sessions.peek(request.scope.as_ref()?)? {
            SessionOwner::One(id) => held.latest(id),
            SessionOwner::Several => None,
        };
        request.caller.as_ref().and_then(|id| held.latest(id)).or_else(by_session).map(Into::into)
    }

    /// The callers that the server has accepted, the latest first.
    pub fn callers(&self) -> Vec<AgentCaller> {
        let held = self.0.lock();
        let current = held.callers.iter().rev().filter(|(_, caller)| {
            caller.was_accepted && caller.renewed_as.is_none() && caller.credentials.authenticate()
        });
        let view = |(id, caller): (&CallerId, &HeldCaller)| AgentCaller {
            id: id.to_string(),
            client: caller.client.as_deref().map(Into::into),
            subject: subject(&caller.credentials)
                .map(|text| staple_timeline::excerpt(text.trim_matches('"'), 80)),
            last_seen: caller.last_seen,
        };
        current.take(MAX_LISTED).map(view).collect()
    }
}

impl Held {
    /// The last of a caller's renewals. A renewal always leads to a new caller, so the chain ends.
    fn latest(&self, id: &str) -> Option<CallerId> {
        let mut id = CallerId::from(id);
        while let Some(next) = &self.callers.peek(&id)?.renewed_as {
            id = next.clone();
        }
        Some(id)
    }

    fn accept(&mut self, id: CallerId, credentials: Credentials, scope: Option<&Scope>) {
        let Some(caller) = self.callers.peek_mut(&id) else { return };
        let is_new = !std::mem::replace(&mut caller.was_accepted, true);
        caller.credentials = credentials;
        if is_new && let Some(earlier) = self.refreshed_by(&id) {
            self.renew(&earlier, &id);
        }
        let Some(scope) = scope else { return };
        let owner = match self.sessions.get(scope).cloned() {
            Some(SessionOwner::One(earlier)) if earlier != id => {
                if is_new {
                    self.renew(&earlier, &id);
                }
                let is_same = self.latest(&earlier) == self.latest(&id);
                if is_same { SessionOwner::One(id) } else { SessionOwner::Several }
            }
            Some(_) => return,
            None => SessionOwner::One(id),
        };
        self.sessions.insert(scope.clone(), owner);
    }

    /// The caller whose refresh token was traded for this one's access token.
    fn refreshed_by(&self, id: &CallerId) -> Option<CallerId> {
        let token = bearer(&self.callers.peek(id)?.credentials)?;
        let earlier = self.refreshes.earlier_by_access.peek(token)?;
        let mut callers = self.callers.iter().rev();
        let found = callers.find(|(_, caller)| bearer(&caller.credentials) == Some(earlier));
        found.map(|(id, _)| id.clone())
    }

    fn renew(&mut self, earlier: &CallerId, later: &CallerId) {
        let subject_of = |id| subject(&self.callers.peek(id)?.credentials);
        let is_same_subject = subject_of(earlier) == subject_of(later);
        // A caller that was forgotten counts as new again, and must not close a circle.
        let is_circle =
            self.latest(later).is_none_or(|latest| latest != *later) || earlier == later;
        if is_same_subject
            && !is_circle
            && let Some(caller) = self.callers.peek_mut(earlier)
        {
            caller.renewed_as.get_or_insert_with(|| later.clone());
        }
    }
}

impl Refreshes {
    fn see(&mut self, exchange: u64, event: &Event) {
        if event.http_method.is_some() {
            let mut fields = url::form_urlencoded::parse(&event.body);
            if let Some((_, token)) = fields.find(|(name, _)| name == "refresh_token") {
                self.trading.insert(exchange, token.into());
            }
            return;
        }
        let traded = self.trading.remove(&exchange);
        let issued = |name| Some(Json::parse(&event.body)?.get(name)?.as_str()?.into_owned());
        let Some(access) = issued("access_token") else { return };
        if let Some(earlier) =
            traded.as_ref().and_then(|token| self.access_by_refresh.remove(token))
        {
            self.earlier_by_access.insert(access.clone(), earlier);
        }
        if let Some(refresh) = issued("refresh_token").or(traded) {
            self.access_by_refresh.insert(refresh, access);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes in a call and its response, and gives the request as it is recorded.
    fn call(held: &HeldCredentials, token: &str, session: Option<&str>, status: u16) -> Event {
        let mut request = Event {
            exchange: Some(1),
            scope: session.map(Scope::mcp_session),
            path: Some("/mcp".into()),
            headers: [("authorization", format!("Bearer {token}"))].into_iter().collect(),
            ..Event::default()
        };
        request.caller = held.see_request(&request, |sent| format!("id of {:?}", sent.headers));
        held.see(&Event { status: Some(status), ..request.clone() });
        request
    }

    fn token_for(held: &HeldCredentials, request: &Event) -> Option<String> {
        bearer(&held.of(&held.caller_of(request)?)?).map(Into::into)
    }

    #[test]
    fn the_first_call_is_replayed_with_its_own_callers_latest_token() {
        let (one, two) = (Some("one"), Some("two"));
        for (calls, expected) in [
            (&[("ann", one, 200), ("bob", two, 200)][..], "ann"),
            (&[("ann", None, 403), ("bob", None, 200)], "ann"),
            (&[("ann", one, 200), ("ann-2", one, 200), ("ann-3", one, 200)], "ann-3"),
            (&[("ann", one, 200), ("forged", one, 401)], "ann"),
            (&[("ann", one, 200), ("bob", two, 200), ("bob", one, 200)], "ann"),
            (&[("ann", one, 200), ("bob", one, 200), ("ann", one, 200), ("cy", one, 200)], "ann"),
        ] {
            let held = HeldCredentials::default();
            let made: Vec<_> = calls
                .iter()
                .map(|(token, session, status)| call(&held, token, *session, *status))
                .collect();
            assert_eq!(token_for(&held, &made[0]).as_deref(), Some(expected), "{calls:?}");
        }
    }

    #[test]
    fn a_refresh_renews_a_caller_that_has_no_mcp_session() {
        let held = HeldCredentials::default();
        let trade = |form: &str, answer: &str| {
            let event = Event { kind: EventKind::Http, exchange: Some(9), ..Event::default() };
            held.see(&Event {
                http_method: Some("POST".into()),
                body: form.into(),
                ..event.clone()
            });
            held.see(&Event { status: Some(200), body: answer.into(), ..event });
        };
        trade("code=a", r#"{"access_token":"ann","refresh_token":"r"}"#);
        let first = call(&held, "ann", None, 200);

        trade("refresh_token=r", r#"{"access_token":"ann-2"}"#);
        call(&held, "ann-2", None, 200);
        call(&held, "bob", None, 200);

        assert_eq!(token_for(&held, &first).as_deref(), Some("ann-2"));
    }
}
