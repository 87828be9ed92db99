//! What a relay's node tells Prometheus. No label names a user or a tunnel.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use http::StatusCode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use staple_accounts::Limiters;
use staple_recorder::Recorder;

const CLASSES: [&str; 10] = ["0xx", "1xx", "2xx", "3xx", "4xx", "5xx", "6xx", "7xx", "8xx", "9xx"];

pub struct Metrics {
    requests: Family<[(&'static str, &'static str); 1], Counter>,
    response_time: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            requests: Family::default(),
            response_time: Histogram::new(exponential_buckets(0.001, 4.0, 9)),
        }
    }
}

impl Metrics {
    pub fn count_agent(&self, status: StatusCode, took: Duration) {
        self.requests
            .get_or_create(&[("status", CLASSES[usize::from(status.as_u16() / 100)])])
            .inc();
        self.response_time.observe(took.as_secs_f64());
    }

    pub fn render(&self, limits: &Limiters, recorder: &Recorder, tunnels: usize) -> String {
        let Metrics { requests, response_time } = self;
        let mut registry = Registry::with_prefix("staple");
        registry.register("agent_requests", "Agents' requests", requests.clone());
        registry.register(
            "agent_response_seconds",
            "The time to their responses' headers",
            response_time.clone(),
        );
        for (name, help, count) in [
            ("limited", "Requests that a limit refused", &limits.refused),
            ("events_stored", "Events that were recorded", &*recorder.events_stored),
            ("events_dropped", "Events that did not fit the buffer", &recorder.budget.dropped),
        ] {
            registry.register(name, help, ConstCounter::new(count.load(Relaxed)));
        }

        for (name, help, level) in [
            ("tunnels", "Tunnels that this node holds", tunnels),
            ("buffer_bytes", "What waits to be stored", recorder.budget.reserved.load(Relaxed)),
        ] {
            registry.register(name, help, ConstGauge::new(level as i64));
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).ok();
        text
    }
}
