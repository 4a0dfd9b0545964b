//! Decides whether the other side's certificate is trusted: it either is one of `--ca`, byte for
//! byte, or has a valid chain to one.
//!
//! Apache's test keys need the first rule. Their server certificate is marked as a CA and their
//! client certificate is X.509 v1, and rustls accepts neither at the end of a chain.

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{ParsedCertificate, WebPkiClientVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, RootCertStore,
    SignatureScheme,
};
use std::sync::Arc;

type VerifySignature = fn(
    &[u8],
    &CertificateDer<'_>,
    &DigitallySignedStruct,
    &WebPkiSupportedAlgorithms,
) -> Result<HandshakeSignatureValid, Error>;

#[derive(Debug)]
pub struct Trust {
    exact: Vec<CertificateDer<'static>>,
    server_chains: Arc<WebPkiServerVerifier>,
    client_chains: Arc<dyn ClientCertVerifier>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    pub fn new(
        exact: Vec<CertificateDer<'static>>,
        provider: &CryptoProvider,
    ) -> Result<Self, Error> {
        let mut roots = RootCertStore::empty();
        exact.iter().try_for_each(|certificate| roots.add(certificate.clone()))?;
        let roots = Arc::new(roots);
        let provider = Arc::new(provider.clone());
        let general =
            |error: rustls::server::VerifierBuilderError| Error::General(error.to_string());
        let servers = WebPkiServerVerifier::builder_with_provider(roots.clone(), provider.clone());
        let clients = WebPkiClientVerifier::builder_with_provider(roots, provider.clone());
        Ok(Self {
            exact,
            server_chains: servers.build().map_err(general)?,
            client_chains: clients.build().map_err(general)?,
            algorithms: provider.signature_verification_algorithms,
        })
    }

    pub fn is_exact(&self, certificate: &CertificateDer<'_>) -> bool {
        self.exact.iter().any(|trusted| trusted == certificate)
    }

    /// Proves that the other side holds the certificate's key.
    fn verify_signature(
        &self,
        usual: VerifySignature,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(certificate).is_ok() {
            return usual(message, certificate, signed, &self.algorithms);
        }
        let key = public_key(certificate).ok_or(CertificateError::BadEncoding)?;
        let schemes = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        schemes
            .flat_map(|(_, algorithms)| *algorithms)
            .filter(|algorithm| *algorithm.public_key_alg_id() == key.algorithm)
            .find(|algorithm| {
                algorithm.verify_signature(&key.bits, message, signed.signature()).is_ok()
            })
            .map(|_| HandshakeSignatureValid::assertion())
            .ok_or_else(|| CertificateError::BadSignature.into())
    }
}

struct PublicKey {
    algorithm: Vec<u8>,
    bits: Vec<u8>,
}

/// The key in a certificate of any version: rustls parses X.509 v1 only as a trust anchor.
fn public_key(certificate: &CertificateDer<'_>) -> Option<PublicKey> {
    let mut store = RootCertStore::empty();
    store.add(certificate.clone()).ok()?;
    let (algorithm, rest) = der_value(&store.roots.first()?.subject_public_key_info)?;
    let (bit_string, _) = der_value(rest)?;
    Some(PublicKey { algorithm: algorithm.to_vec(), bits: bit_string.strip_prefix(&[0])?.to_vec() })
}

/// The contents of the first DER value, and what follows it.
fn der_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match bytes {
        [_tag, length @ ..=0x7f, rest @ ..] | [_tag, 0x81, length, rest @ ..] => {
            rest.split_at_checked(usize::from(*length))
        }
        [_tag, 0x82, high, low, rest @ ..] => {
            rest.split_at_checked(usize::from(u16::from_be_bytes([*high, *low])))
        }
        _ => None,
    }
}

/// The methods that both of rustls's verifier traits have.
macro_rules! signature_methods {
    () => {
        signature_methods!(verify_tls12_signature);
        signature_methods!(verify_tls13_signature);

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            self.algorithms.supported_schemes()
        }
    };
    ($name:ident) => {
        fn $name(
            &self,
            message: &[u8],
            certificate: &CertificateDer<'_>,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            self.verify_signature(crypto::$name, message, certificate, signed)
        }
    };
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.is_exact(certificate) {
            return Ok(ServerCertVerified::assertion());
        }
        self.server_chains.verify_server_cert(certificate, intermediates, name, ocsp, now)
    }

    signature_methods!();
}

impl ClientCertVerifier for Trust {
    /// No hints: a client would hold back a certificate that is trusted exactly but has another
    /// issuer.
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        if self.is_exact(certificate) {
            return Ok(ClientCertVerified::assertion());
        }
        self.client_chains.verify_client_cert(certificate, intermediates, now)
    }

    signature_methods!();
}
