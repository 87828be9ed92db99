//! An event in the buffer.

use staple_protocol::coding;
use staple_timeline::{Event, Fault, FaultCode};

use super::Reservation;

/// An event as the edge saw it: not yet decoded, and not yet redacted.
pub struct Captured {
    pub event: Event,
    /// It is an agent's MCP request that went on to the server, with whatever credentials it had.
    pub admitted: bool,
    /// Its share of the buffer, which is given back when this is dropped.
    pub(super) reservation: Reservation,
}

impl Captured {
    /// Undoes the body's content coding. It is for the recorder's thread, since it can be slow.
    pub fn decode(&mut self) {
        let Self { event, reservation, .. } = self;
        let coding = event.headers.get("content-encoding").filter(|name| coding::is_encoded(name));
        let Some(coding) = coding else { return };
        if event.body.is_empty() {
            return;
        }
        let limit = reservation.sink.limits().message;
        let afford = |more| reservation.resize(reservation.bytes + more);
        match coding::decode(coding, &event.body, limit, afford) {
            Ok(decoded) => {
                event.body = decoded.bytes;
                event.cut |= decoded.cut;
            }
            Err(cause) if event.fault.is_none() => {
                let message =
                    format!("The body is labelled {coding}, but does not decode: {cause}.");
                event.fault = Some(Box::new(Fault::new(FaultCode::Undecodable, message)));
            }
            Err(_) => {}
        }
    }
}
