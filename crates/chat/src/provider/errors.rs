//! What a provider's refusals mean, each in a sentence that says what to do.

use std::error::Error;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::Response;
use staple_protocol::Json;
use staple_timeline::excerpt;
use url::Url;

/// How providers word a conversation that no longer fits, in lower case.
const OVERFLOW: [&str; 8] = [
    "context_length",
    "context length",
    "context size",
    "context window",
    "exceed_context",
    "prompt is too long",
    "maximum number of tokens allowed",
    "request_too_large",
];
const ABOUT_IMAGES: [&str; 6] = ["image", "images", "image_url", "vision", "multimodal", "modal"];

#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error("{0}")]
    Unreachable(String),
    /// The request is worth retrying, after `pause` if the provider named one.
    #[error("{message}")]
    Busy { message: String, pause: Option<Duration> },
    /// The request may succeed without its images.
    #[error("{0}")]
    NoImages(String),
    #[error("{0}")]
    Refused(String),
    #[error("The provider's stream was cut off before the answer had ended. What came is kept.")]
    Cut,
}

pub fn unreachable(url: &Url, cause: &reqwest::Error) -> ProviderError {
    let root = std::iter::successors(cause.source(), |&error| error.source()).last();
    let root = root.map_or("the request failed".into(), ToString::to_string);
    ProviderError::Unreachable(format!(
        "Staple could not reach the provider at {}: {root}.",
        origin(url)
    ))
}

pub fn not_an_api(url: &Url) -> ProviderError {
    let message =
        format!("What answers at {} is not this kind of API. Check the base URL.", origin(url));
    ProviderError::Refused(message)
}

pub fn refusal(response: &Response, body: &str, has_key: bool) -> ProviderError {
    let status = response.status().as_u16();
    let lower = body.to_lowercase();
    let tell = |what: &str, advice: &str| {
        format!("{what} (HTTP {status}). {}{advice}", quote_message(body)).trim_end().to_owned()
    };
    match status {
        401 | 403 if has_key => ProviderError::Refused(tell("The provider refused the key", "")),
        401 | 403 => ProviderError::Refused(tell("The provider wants a key", "")),
        300..=399 => ProviderError::Refused(tell(
            "The provider redirects elsewhere",
            "Give the final URL as its base URL.",
        )),
        429 if lower.contains("insufficient_quota") => {
            ProviderError::Refused(tell("The account is out of credit", ""))
        }
        429 | 502 | 503 | 529 => {
            let pause = retry_after(response);
            let advice =
                pause.map(|pause| format!("Try again in {} s.", pause.as_secs_f64().ceil()));
            let what = if status == 429 {
                "The provider's rate limit was reached"
            } else {
                "The provider is overloaded"
            };
            ProviderError::Busy {
                message: tell(what, &advice.unwrap_or("Try again shortly.".into())),
                pause,
            }
        }
        _ if status == 413 || is_overflow(&lower) => ProviderError::Refused(overflow(body)),
        _ if mentions_images(&lower) => {
            ProviderError::NoImages(tell("The provider refused the request", ""))
        }
        404 => ProviderError::Refused(tell(
            "The provider has no such model or path",
            "Check the model's name, and the base URL.",
        )),
        500.. => ProviderError::Refused(tell("The provider failed", "")),
        _ => ProviderError::Refused(tell("The provider refused the request", "")),
    }
}

/// An error sent mid-stream. It is never retried, since part of the answer may have been shown.
pub fn in_stream(error: &str) -> ProviderError {
    if is_overflow(&error.to_lowercase()) {
        return ProviderError::Refused(overflow(error));
    }
    let message =
        format!("The provider failed in the middle of its answer. {}", quote_message(error));
    ProviderError::Refused(message.trim_end().into())
}

fn is_overflow(lower: &str) -> bool {
    OVERFLOW.iter().any(|words| lower.contains(words))
}

fn mentions_images(lower: &str) -> bool {
    let mut words = lower.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.any(|word| ABOUT_IMAGES.contains(&word))
}

fn overflow(body: &str) -> String {
    format!(
        "The conversation no longer fits in the model's context. {}Start a new one, select fewer \
         tools, or choose a model with a larger context.",
        quote_message(body)
    )
}

/// A sentence that quotes the provider's own message, with a trailing space. Empty if `body` has no
/// message.
fn quote_message(body: &str) -> String {
    let json =
        Json::parse(body.as_bytes()).map(|json| json.elements().first().copied().unwrap_or(json));
    let places: [&[&str]; 5] = [&["error", "message"], &["message"], &["error"], &["detail"], &[]];
    let words = match json {
        Some(json) => {
            places.iter().find_map(|path| json.at(path)?.as_str()).unwrap_or(json.text().into())
        }
        None if body.trim_start().starts_with('<') => "".into(),
        None => body.into(),
    };
    if words.trim().is_empty() {
        String::new()
    } else {
        format!("It said: “{}” ", excerpt(words.trim(), 500))
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let header = |name| response.headers().get(name)?.to_str().ok().map(str::trim);
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let until = |text| {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(Timestamp::now().duration_until(time).try_into().unwrap_or_default())
    };
    let exact = header("retry-after-ms").and_then(seconds).map(|thousands| thousands / 1000);
    exact.or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
}

fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}
