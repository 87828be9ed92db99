//! What Staple's own crates report while they run: warnings, and on a relay its whole log.

use std::fmt::Debug;

use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::{complain, note, plain};
use crate::arguments::LogFormat;

/// Without a format, there are only warnings, each as a sentence.
pub fn start(format: Option<LogFormat>) {
    let ours = Targets::new()
        .with_target("staple", if format.is_some() { Level::INFO } else { Level::WARN });
    tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(Log(format)).with(ours),
    )
    .ok();
}

struct Log(Option<LogFormat>);

#[derive(Default)]
struct Fields(Map<String, Value>);

impl<S: Subscriber> Layer<S> for Log {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        let message = fields.0.shift_remove("message").unwrap_or_default();
        let message = message.as_str().unwrap_or_default();
        let time = format!("{:.3}", jiff::Timestamp::now());
        let level = event.metadata().level().as_str().to_lowercase();
        let line = match self.0 {
            None => return complain(message),
            Some(LogFormat::Text) => {
                let rest: String =
                    fields.0.iter().map(|(name, value)| format!(" {name}={value}")).collect();
                format!("{time} {level:<5} {message}{rest}")
            }
            Some(LogFormat::Json) => {
                let head = [("time", time), ("level", level), ("message", message.into())];
                Value::from_iter(
                    head.map(|(name, text)| (name.into(), text.into())).into_iter().chain(fields.0),
                )
                .to_string()
            }
        };
        note(&plain(&line));
    }
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
