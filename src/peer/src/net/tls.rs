//! TLS: identities, configuration, and words for its errors.

use super::BUILTIN_CERTIFICATE;
use super::trust::Trust;
use crate::options::TlsOptions;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, InconsistentKeys, ServerConfig, ServerConnection};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The private key of `builtin.crt`. It protects nothing.
const BUILTIN_KEY: &[u8] = include_bytes!("../../builtin.key");

#[derive(Debug, thiserror::Error)]
pub enum TlsError {
    #[error("could not read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} holds no {wanted} in PEM form: {source}", path.display())]
    Pem { path: PathBuf, wanted: &'static str, source: pem::Error },
    #[error("--key is not the key of --cert")]
    KeyMismatch,
    #[error("--host {0} is not a name that a certificate could have")]
    Host(String),
    #[error("could not use {flag}: {source}")]
    Unusable { flag: &'static str, source: rustls::Error },
}

fn unusable(flag: &'static str) -> impl Fn(rustls::Error) -> TlsError {
    move |source| TlsError::Unusable { flag, source }
}

pub enum Config {
    Server(Arc<ServerConfig>),
    Client(Arc<ClientConfig>, ServerName<'static>),
}

impl Config {
    /// `None` without `--ssl`, in which case no file is read.
    pub fn server(options: &TlsOptions) -> Result<Option<Self>, TlsError> {
        if !options.ssl {
            return Ok(None);
        }
        let provider = provider();
        let builder = ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .map_err(unusable("--ssl"))?;
        let builder = match &options.ca {
            Some(ca) => builder.with_client_cert_verifier(trust(Some(ca), &provider)?),
            None => builder.with_no_client_auth(),
        };
        let mut config = builder.with_cert_resolver(identity(options, &provider)?);
        // A client that polls its socket takes an unasked-for ticket for the start of a reply.
        config.send_tls13_tickets = 0;
        Ok(Some(Self::Server(Arc::new(config))))
    }

    /// `None` without `--ssl`, in which case no file is read.
    pub fn client(options: &TlsOptions, host: &str) -> Result<Option<Self>, TlsError> {
        if !options.ssl {
            return Ok(None);
        }
        let name = host.to_owned().try_into().map_err(|_| TlsError::Host(host.to_owned()))?;
        let provider = provider();
        let trust = trust(options.ca.as_deref(), &provider)?;
        // A server for which a client certificate is optional still refuses one that it does not
        // know, so the built-in one is not offered to strangers.
        let has_identity = options.cert.is_some() || trust.is_exact(&builtin_certificate());
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()
            .map_err(unusable("--ssl"))?
            .dangerous()
            .with_custom_certificate_verifier(trust);
        let mut config = match has_identity {
            true => builder.with_client_cert_resolver(identity(options, &provider)?),
            false => builder.with_no_client_auth(),
        };
        // OpenSSL servers that verify clients fail a resumption unless they are set up for it.
        config.resumption = rustls::client::Resumption::disabled();
        Ok(Some(Self::Client(Arc::new(config), name)))
    }

    pub fn connection(&self) -> io::Result<rustls::Connection> {
        let connection = match self {
            Self::Server(config) => ServerConnection::new(config.clone()).map(Into::into),
            Self::Client(config, name) => {
                ClientConnection::new(config.clone(), name.clone()).map(Into::into)
            }
        };
        connection.map_err(io::Error::other)
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum algorithms, but is what Fuchsia offers")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn trust(ca: Option<&Path>, provider: &CryptoProvider) -> Result<Arc<Trust>, TlsError> {
    let trusted = ca.map_or_else(|| Ok(vec![builtin_certificate()]), certificates)?;
    Trust::new(trusted, provider).map(Arc::new).map_err(unusable("--ca"))
}

fn identity(
    options: &TlsOptions,
    provider: &CryptoProvider,
) -> Result<Arc<SingleCertAndKey>, TlsError> {
    let (chain, key) = match (&options.cert, &options.key) {
        (Some(cert), Some(key)) => {
            let key = read_pem(key, "unencrypted private key", PrivateKeyDer::from_pem_slice)?;
            (certificates(cert)?, key)
        }
        _ => (vec![builtin_certificate()], builtin_key()),
    };
    let key = provider.key_provider.load_private_key(key).map_err(unusable("--key"))?;
    let identity = CertifiedKey::new(chain, key);
    // Any other error says that rustls cannot parse the certificate, as with X.509 v1. It need
    // not: the other side does that.
    if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
        return Err(TlsError::KeyMismatch);
    }
    Ok(Arc::new(identity.into()))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, TlsError> {
    read_pem(path, "certificate", |text| {
        let all = CertificateDer::pem_slice_iter(text).collect::<Result<Vec<_>, _>>()?;
        if all.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(all) }
    })
}

fn read_pem<T>(
    path: &Path,
    wanted: &'static str,
    parse: impl Fn(&[u8]) -> Result<T, pem::Error>,
) -> Result<T, TlsError> {
    let text =
        std::fs::read(path).map_err(|source| TlsError::Read { path: path.into(), source })?;
    parse(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
        .map_err(|source| TlsError::Pem { path: path.into(), wanted, source })
}

fn builtin_certificate() -> CertificateDer<'static> {
    CertificateDer::from_pem_slice(BUILTIN_CERTIFICATE.as_bytes())
        .expect("the embedded certificate is valid, as every TLS test shows")
}

fn builtin_key() -> PrivateKeyDer<'static> {
    PrivateKeyDer::from_pem_slice(BUILTIN_KEY)
        .expect("the embedded key is valid, as every TLS test shows")
}

/// Marks an error of rustls as one of TLS, and leaves any other as it is.
pub fn explain(error: io::Error) -> io::Error {
    use rustls::CertificateError::{Other, UnknownIssuer};
    match error.downcast::<rustls::Error>() {
        // rustls names a stranger's certificate by a detail, such as `CaUsedAsEndEntity`.
        Ok(error @ rustls::Error::InvalidCertificate(UnknownIssuer | Other(_))) => {
            let cause = "the certificate is not in --ca, and has no chain to one there";
            io::Error::other(format!("TLS: {cause} ({error})"))
        }
        Ok(error) => io::Error::other(format!("TLS: {error}")),
        Err(other) => other,
    }
}
