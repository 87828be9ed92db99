//! Keeping what was taken out of a body with its event, sealed, and putting it back.

use staple_protocol::redact::{REDACTED, Removed, restore};
use staple_protocol::{Json, JsonPath};
use staple_store::{Result, Store};
use staple_timeline::Event;

pub fn seal(store: &Store, event: &mut Event, removed: &[Removed]) -> Result<()> {
    if !removed.is_empty() {
        event.sealed = Some(store.seal_removed(&serde_json::to_string(removed)?)?.into());
    }
    Ok(())
}

/// Puts an event's sealed secrets back in its body, and gives them. Its `withheld` then counts the
/// credentials, which are gone for good.
pub fn unseal(store: &Store, event: &mut Event) -> Result<Vec<Removed>> {
    let Some(sealed) = event.sealed.take() else { return Ok(Vec::new()) };
    let removed: Vec<Removed> = serde_json::from_str(&store.open_removed(&sealed)?)?;
    event.body = restore(&event.body, &removed);
    event.withheld = event.withheld.saturating_sub(removed.len() as u32);
    Ok(removed)
}

/// Arguments that were edited as they are `shown`, with the `real` value wherever a redacted one has
/// been left as it was. The error is the place of one that has been changed around its stand-in.
pub fn with_secrets_of(
    edited: Json<'_>,
    shown: Json<'_>,
    real: Json<'_>,
) -> std::result::Result<String, JsonPath> {
    let mut edits = Vec::new();
    let mut unvisited = vec![(JsonPath::root(), edited, Some((shown, real)))];
    while let Some((path, value, before)) = unvisited.pop() {
        if !value.text().contains(REDACTED) {
            continue;
        }
        if let Some(text) = value.as_str() {
            let unchanged = before.filter(|(shown, _)| shown.as_str() == Some(text));
            edits.push((value, unchanged.ok_or(path)?.1.text()));
            continue;
        }
        for (key, member) in value.members() {
            let before = before.and_then(|(shown, real)| shown.get(&key).zip(real.get(&key)));
            unvisited.push((path.key(&key), member, before));
        }
        let (shown, real) =
            before.map(|(shown, real)| (shown.elements(), real.elements())).unwrap_or_default();
        for (index, element) in value.elements().into_iter().enumerate() {
            let before = shown.get(index).copied().zip(real.get(index).copied());
            unvisited.push((path.index(index), element, before));
        }
    }
    Ok(edited.replacing(edits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_back_only_where_it_was() {
        let json = |text: &'static str| Json::parse(text.as_bytes()).unwrap();
        let shown = json(r#"{"n":1,"password":"[redacted]","to":["a:[redacted]@b"]}"#);
        let real = json(r#"{"n":1,"password":1234,"to":["a:pw@b"]}"#);
        for (edited, expected) in [
            (
                r#"{"to":["a:[redacted]@b"],"n":2.0,"password":"[redacted]"}"#,
                Ok(r#"{"to":["a:pw@b"],"n":2.0,"password":1234}"#),
            ),
            (r#"{"password":"another"}"#, Ok(r#"{"password":"another"}"#)),
            (r#"{"to":["a:[redacted]@elsewhere"]}"#, Err("$.to[0]")),
            (r#"{"note":"[redacted]"}"#, Err("$.note")),
        ] {
            let restored =
                with_secrets_of(json(edited), shown, real).map_err(|path| path.to_string());
            assert_eq!(restored.as_deref().map_err(String::as_str), expected);
        }
    }
}
