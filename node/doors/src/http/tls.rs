//! The HTTP door's certificate.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use malote_api::{Code, OpError, Result};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

pub(super) fn acceptor([chain, key]: &[PathBuf; 2]) -> Result<TlsAcceptor> {
    let unusable = |path: &Path, cause: &dyn std::fmt::Display| {
        OpError::new(
            Code::InvalidConfig,
            format!("{} cannot be used for TLS: {cause}", path.display()),
            "Give a certificate chain and its private key, each in PEM.",
        )
    };
    let certificates = CertificateDer::pem_file_iter(chain)
        .and_then(Iterator::collect)
        .map_err(|error| unusable(chain, &error))?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(key, &error))?;
    #[expect(deprecated, reason = "iroh links ring already, and one provider is enough")]
    let provider = Arc::new(ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(certificates, secret));
    Ok(Arc::new(config.map_err(|error| unusable(chain, &error))?).into())
}
