//! Choosing the ports to listen on.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use staple_error::{Error, ErrorKind, Result};

pub const USUAL_PAGES_PORT: u16 = 7600;
pub const USUAL_AGENT_PORTS: std::ops::Range<u16> = 7610..7700;

/// Listens where the user asked to with `flag`, or says why it cannot.
pub fn listen(address: SocketAddr, flag: &str) -> Result<TcpListener> {
    TcpListener::bind(address).map_err(|cause| {
        ErrorKind::Invalid.because(match cause.kind() {
            io::ErrorKind::AddrInUse => format!(
                "Port {} is already in use. Stop what is using it, or choose another with {flag}.",
                address.port()
            ),
            _ => format!("Staple cannot listen on {address}: {cause}. Choose another with {flag}."),
        })
    })
}

pub fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

/// Listens on the first of these ports that is free, or else on any.
pub fn first_free(ports: impl IntoIterator<Item = u16>, flag: &str) -> Result<TcpListener> {
    let free = ports.into_iter().find_map(|port| TcpListener::bind(loopback(port)).ok());
    free.map_or_else(|| listen(loopback(0), flag), Ok)
}

pub fn port_of(socket: &TcpListener) -> u16 {
    socket.local_addr().map_or(0, |address| address.port())
}

/// Gives the socket with the address that it has got.
pub fn for_tokio(socket: TcpListener) -> Result<(tokio::net::TcpListener, SocketAddr)> {
    let converted = socket.set_nonblocking(true).and(socket.local_addr());
    converted
        .and_then(|address| Ok((tokio::net::TcpListener::from_std(socket)?, address)))
        .map_err(cannot_listen)
}

pub fn cannot_listen(cause: io::Error) -> Error {
    ErrorKind::Invalid.because(format!("Staple cannot listen: {cause}."))
}
