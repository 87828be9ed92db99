//! TLS from a certificate's files, which are read again whenever they have changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use staple_error::{ErrorKind, Result};
use tokio_rustls::TlsAcceptor;

type Files = (PathBuf, PathBuf);
type Stamps = [Option<SystemTime>; 2];

#[derive(Debug)]
struct Renewable {
    files: Files,
    current: Mutex<(Stamps, Arc<CertifiedKey>)>,
}

pub fn tls_acceptor(files: Files) -> Result<TlsAcceptor> {
    let current = Mutex::new((stamps(&files), read(&files)?));
    let config = rustls::ServerConfig::builder_with_provider(staple_edge::crypto())
        .with_safe_default_protocol_versions()
        .map_err(|cause| ErrorKind::Invalid.because(cause))?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(Renewable { files, current }));
    Ok(Arc::new(config).into())
}

impl ResolvesServerCert for Renewable {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let now = stamps(&self.files);
        let mut current = self.current.lock();
        if std::mem::replace(&mut current.0, now) != now {
            // One file is renewed before the other, and the old pair serves in between.
            match read(&self.files) {
                Ok(renewed) => current.1 = renewed,
                Err(error) => {
                    tracing::warn!("{error} The certificate that was read before stays in use.")
                }
            }
        }
        Some(current.1.clone())
    }
}

fn stamps((certificate, key): &Files) -> Stamps {
    [certificate, key].map(|path| path.metadata().and_then(|known| known.modified()).ok())
}

fn read((certificate, key): &Files) -> Result<Arc<CertifiedKey>> {
    let unreadable = |path: &Path, what: &str, cause: rustls::pki_types::pem::Error| {
        ErrorKind::Invalid
            .because(format!("{} cannot be read as {what} in PEM: {cause}.", path.display()))
    };
    let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
    let chain = chain.map_err(|cause| unreadable(certificate, "a certificate", cause))?;
    let secret = PrivateKeyDer::from_pem_file(key)
        .map_err(|cause| unreadable(key, "a private key", cause))?;
    let pair = CertifiedKey::from_der(chain, secret, &staple_edge::crypto()).map_err(|cause| {
        ErrorKind::Invalid.because(format!(
            "{} is not the key of a certificate in {}: {cause}.",
            key.display(),
            certificate.display()
        ))
    })?;
    Ok(Arc::new(pair))
}
