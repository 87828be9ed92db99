//! Where a relay may be led by a URL that came from outside: to public HTTPS addresses only.

use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use staple_timeline::FaultCode;
use url::{Host, Origin, Url};

use super::connect::{self, Lookup, Resolver};
use super::outside::{refusal, send};
use crate::{Request, Response, respond};

pub struct Confinement {
    /// The origins that the operator has named, which may be anywhere.
    named: Vec<Origin>,
    look_up: Lookup,
}

impl Confinement {
    pub fn except(named: &[Url]) -> Self {
        Self { named: named.iter().map(Url::origin).collect(), look_up: connect::look_up }
    }

    pub async fn fetch(&self, request: Request, url: &Url, timeout: Duration) -> Response {
        if self.named.contains(&url.origin()) {
            return send(request, url, timeout, Resolver::System).await;
        }
        let ("https", Some(host)) = (url.scheme(), url.host()) else {
            return refusal(url, "a relay signs in over https only");
        };
        let addresses = match host {
            Host::Ipv4(address) => vec![address.into()],
            Host::Ipv6(address) => vec![address.into()],
            Host::Domain(name) => match (self.look_up)(name.into()).await {
                Ok(addresses) => addresses,
                Err(cause) => {
                    return respond::fault(
                        FaultCode::Unreachable,
                        format!("Staple could not find {name}: {cause}."),
                    );
                }
            },
        };
        if !addresses.iter().copied().all(is_public) {
            return refusal(
                url,
                "it is a private address, and not a --sign-in-origin of this relay",
            );
        }
        send(request, url, timeout, Resolver::Pinned(addresses)).await
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 0, 0 | 2, _]
                | [192, 168, ..]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 each have an IPv4 address inside.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, ..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use staple_timeline::Fault;

    use super::*;

    #[test]
    fn only_the_open_internet_is_public() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.0.1 172.31.0.1 192.168.0.1 \
                       198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 \
                       fc00::1 fe80::1 ff02::1 64:ff9b::a00:1 2002:7f00:1:: 2001::1";
        for address in private.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        for address in ["11.0.0.1", "100.128.0.1", "172.32.0.1", "2a00::1", "64:ff9b::b00:1"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[tokio::test]
    async fn a_name_that_resolves_to_this_machine_is_never_dialled() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let port = server.local_addr().unwrap().port();
        let look_up: Lookup = |_| Box::pin(async { Ok(vec![Ipv4Addr::LOCALHOST.into()]) });
        let confinement = Confinement { named: Vec::new(), look_up };
        for start in [
            "https://issuer.example",
            "http://issuer.example",
            "https://127.1",
            "https://[::ffff:7f00:1]",
        ] {
            let url = Url::parse(&format!("{start}:{port}/")).unwrap();
            let request = http::Request::get(url.as_str()).body(Default::default()).unwrap();
            let response = confinement.fetch(request, &url, Duration::from_secs(1)).await;
            assert_eq!(response.extensions().get::<Fault>().unwrap().code, FaultCode::UrlRefused);
        }
        assert_eq!(server.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    }
}
