//! What becomes of calls and subscriptions when their child ends, or another takes its place.

use staple_protocol::revision::META_SUBSCRIPTION;
use staple_protocol::{Message, notification};
use staple_timeline::Exit;

use super::{Call, Delivery, Router};

impl Router {
    /// How many requests have been routed so far.
    pub fn requests(&self) -> u64 {
        self.requests
    }

    pub fn is_subscription(&self, answer: &Message<'_>) -> bool {
        let call = answer.request_id().and_then(|id| self.calls.get(&id));
        answer.is_response() && call.is_some_and(|call| call.subscription.is_some())
    }

    /// The lines that open the subscriptions among the first `requests` again.
    pub fn subscriptions(&self, requests: u64) -> String {
        let earlier = self.waiting().filter(|call| call.number <= requests);
        earlier.filter_map(|call| Some(&*call.subscription.as_ref()?.line)).collect()
    }

    pub fn announce_new_tools(&mut self) {
        let notice =
            |params: Option<&str>| notification("notifications/tools/list_changed", params);
        match self.standing.as_ref().filter(|outlet| outlet.is_open()) {
            Some(outlet) => outlet.send(Delivery::Message(notice(None))),
            None if self.is_shared || self.backlog.contains(&notice(None)) => {}
            None => self.backlog.push_back(notice(None)),
        }
        for call in
            self.waiting().filter(|call| call.subscription.as_ref().is_some_and(|s| s.wants_tools))
        {
            let params = format!(r#"{{"_meta":{{"{META_SUBSCRIPTION}":{}}}}}"#, call.id);
            if let Some(outlet) = call.outlet() {
                outlet.send(Delivery::Message(notice(Some(&params))));
            }
        }
    }

    /// Fails the calls that a child has taken with it, once `record` has been given their
    /// exchanges. If another child is to follow, those are only the first `requests`, less the
    /// subscriptions.
    pub fn strand(&mut self, exit: Exit, requests: Option<u64>, record: impl FnOnce(Vec<u64>)) {
        let is_lost = |call: &Call| {
            requests.is_none_or(|last| call.number <= last && call.subscription.is_none())
        };
        let lost: Vec<_> =
            self.calls.extract_if(|_, call| is_lost(call)).map(|(_, call)| call).collect();
        let mut exchanges: Vec<_> =
            lost.iter().filter(|call| call.outlet().is_some()).map(|call| call.exchange).collect();
        exchanges.sort_unstable();
        exchanges.dedup();
        record(exchanges);
        if requests.is_none() {
            self.exit = Some(exit);
            self.standing = None;
        }
        for Call { outlet, id, .. } in lost {
            if let Some(outlet) = outlet {
                outlet.send(Delivery::Exited { id, exit });
            }
        }
    }
}
