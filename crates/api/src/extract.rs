//! Reading a request's query and body, with refusals in the API's own shape.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr};

use axum::Json;
use axum::extract::rejection::{BytesRejection, QueryRejection};
use axum::extract::{FromRequestParts, Query};
use bytes::Bytes;
use http::StatusCode;
use http::request::Parts;
use serde::de::DeserializeOwned;
use staple_accounts::ClientAddress;
use staple_error::{ErrorKind, Result};

pub const MAX_BODY_BYTES: usize = 16 << 20;

pub type RawQuery<T> = std::result::Result<Query<T>, QueryRejection>;
pub type RawBody = std::result::Result<Bytes, BytesRejection>;

pub fn query<T>(query: RawQuery<T>) -> Result<T> {
    query
        .map(|Query(query)| query)
        .map_err(|refusal| ErrorKind::Invalid.because(refusal.body_text()))
}

/// No body at all counts as an empty object.
pub fn body<T: DeserializeOwned>(body: RawBody) -> Result<T> {
    match body {
        Ok(bytes) => Json::from_bytes(if bytes.is_empty() { b"{}" } else { &bytes })
            .map(|Json(body)| body)
            .map_err(|refusal| ErrorKind::Invalid.because(refusal.body_text())),
        Err(refusal) if refusal.status() == StatusCode::PAYLOAD_TOO_LARGE => {
            Err(ErrorKind::TooLarge.because(format!(
                "A request's body can be up to {} MiB, and less without a token.",
                MAX_BODY_BYTES >> 20
            )))
        }
        Err(refusal) => Err(ErrorKind::Invalid.because(refusal.body_text())),
    }
}

/// The address that a request came from. A laptop's all come from this machine.
pub struct SentFrom(pub IpAddr);

impl<S: Sync> FromRequestParts<S> for SentFrom {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> std::result::Result<Self, Infallible> {
        let address = parts.extensions.get().map(|ClientAddress(address)| *address);
        Ok(Self(address.unwrap_or(Ipv4Addr::LOCALHOST.into())))
    }
}
