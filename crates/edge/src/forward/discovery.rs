//! Opening the endpoints that a server's OAuth metadata names. The metadata itself is not changed.

use std::sync::Arc;

use http::HeaderMap;
use http::header::{CONTENT_ENCODING, WWW_AUTHENTICATE};
use http_body_util::BodyExt;
use staple_protocol::lines::Capped;
use staple_protocol::{Json, coding};

use super::addresses::Addresses;
use crate::Response;
use crate::policy::Paths;

const MAX_METADATA_BYTES: usize = 128 * 1024;

pub fn learn_from_challenge(headers: &HeaderMap, addresses: &Addresses, paths: &Paths) {
    for challenge in headers.get_all(WWW_AUTHENTICATE) {
        let after = challenge.to_str().ok().and_then(|text| text.split_once("resource_metadata="));
        let url =
            after.and_then(|(_, rest)| rest.trim_start_matches('"').split(['"', ',', ' ']).next());
        if let Some(url) = url.and_then(|url| addresses.own(url)) {
            paths.discover(url.path());
        }
    }
}

/// Learns from a metadata document before its last byte goes on, so before its client can act.
pub fn watch(response: Response, addresses: Addresses, paths: Arc<Paths>) -> Response {
    let coding = response.headers().get(CONTENT_ENCODING).and_then(|value| value.to_str().ok());
    let coding = coding.unwrap_or_default().to_owned();
    let mut so_far = Capped::default();
    response.map(|body| {
        let watched = body.map_frame(move |frame| {
            so_far.extend(frame.data_ref().map_or(&[], |data| data), MAX_METADATA_BYTES);
            if !so_far.cut
                && let Ok(decoded) =
                    coding::decode(&coding, &so_far.bytes, MAX_METADATA_BYTES, |_| true)
                && let Some(metadata) = Json::parse(&decoded.bytes)
            {
                learn(metadata, &addresses, &paths);
            }
            frame
        });
        watched.boxed_unsync()
    })
}

fn learn(metadata: Json<'_>, addresses: &Addresses, paths: &Paths) {
    let own = |value: Json<'_>| addresses.own(&value.as_str()?);
    for (key, value) in metadata.members() {
        if key.ends_with("_endpoint") || key == "jwks_uri" {
            if let Some(url) = own(value) {
                paths.discover(url.path());
            }
        } else if key == "authorization_servers" {
            // The one place for an issuer's metadata that is not under the root's /.well-known.
            for issuer in value.elements().into_iter().filter_map(own) {
                let base = issuer.path().trim_end_matches('/');
                paths.discover(&format!("{base}/.well-known/openid-configuration"));
            }
        }
    }
}
