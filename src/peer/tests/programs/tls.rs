//! Whom each side trusts. Every key is made on the spot.

use crate::support::{Ending, Server, VOID_CALL, VOID_REPLY, contains, run};
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, PublicKeyData};

struct Keys(tempfile::TempDir);

impl Keys {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn save(&self, name: &str, text: &str) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    }

    /// The flags to be this identity, and the flag to trust it.
    fn flags(&self, name: &str, certificate: &str, key: &KeyPair) -> (String, String) {
        let certificate = self.save(&format!("{name}.crt"), certificate);
        let key = self.save(&format!("{name}.key"), &key.serialize_pem());
        (format!("--cert={certificate} --key={key}"), format!("--ca={certificate}"))
    }
}

fn for_host(host: &str) -> CertificateParams {
    CertificateParams::new([host.to_owned()]).unwrap()
}

fn authority() -> (String, Issuer<'static, KeyPair>) {
    let key = KeyPair::generate().unwrap();
    let mut params = for_host("localhost");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "authority");
    (params.self_signed(&key).unwrap().pem(), Issuer::new(params, key))
}

/// An X.509 v1 certificate: no version and no extensions. Nothing checks its own signature.
fn version_1(key: &KeyPair) -> String {
    let sequence = |parts: &[&[u8]]| {
        let body = parts.concat();
        let long_form: &[u8] = if body.len() < 128 { &[] } else { &[0x81] };
        [&[0x30], long_form, &[u8::try_from(body.len()).unwrap()], &body].concat()
    };
    let algorithm = sequence(&[b"\x06\x08\x2a\x86\x48\xce\x3d\x04\x03\x02"]);
    let name = sequence(&[]);
    let dates = sequence(&[b"\x17\x0d700101000000Z\x17\x0d491231000000Z"]);
    let key = key.subject_public_key_info();
    let signed = sequence(&[b"\x02\x01\x01", &algorithm, &name, &dates, &name, &key]);
    let der = BASE64_STANDARD.encode(sequence(&[&signed, &algorithm, b"\x03\x02\0\0"]));
    format!("-----BEGIN CERTIFICATE-----\n{der}\n-----END CERTIFICATE-----\n")
}

fn pair(server: &str, client: &str) -> Ending {
    Server::start(&format!("--ssl {server}")).client(&format!("--ssl --skip=large {client}"))
}

#[test]
fn the_built_in_identity_is_trusted_only_by_default_or_by_name() {
    let keys = Keys::new();
    let built_in = keys.save("built-in.crt", &run("server --print-cert").output);
    pair("", "").expect(0, "passed");
    pair(&format!("--ca={built_in}"), &format!("--ca={built_in}")).expect(0, "passed");

    let (certificate, issuer) = authority();
    let (other, trust_other) = keys.flags("other", &certificate, issuer.key());
    pair("", &trust_other).expect(79, "the certificate is not in --ca");
    pair(&other, "").expect(79, "the certificate is not in --ca");
}

#[test]
fn a_chain_must_be_for_the_host_and_in_date() {
    let keys = Keys::new();
    let (root, issuer) = authority();
    let trust_root = format!("--ca={}", keys.save("root.crt", &root));
    let issued = |params: CertificateParams| {
        let key = KeyPair::generate().unwrap();
        keys.flags("leaf", &params.signed_by(&key, &issuer).unwrap().pem(), &key).0
    };
    let leaf = issued(for_host("localhost"));
    pair(&format!("{leaf} {trust_root}"), &format!("{leaf} {trust_root}")).expect(0, "passed");
    pair(&issued(for_host("other.invalid")), &trust_root).expect(79, "not valid for name");
    let mut expired = for_host("localhost");
    expired.not_after = rcgen::date_time_ymd(2000, 1, 1);
    pair(&issued(expired), &trust_root).expect(79, "expired");
}

#[test]
fn keys_shaped_like_apaches_work_by_exact_match() {
    let keys = Keys::new();
    let (certificate, issuer) = authority();
    let (server, trust_server) = keys.flags("server", &certificate, issuer.key());
    let key = KeyPair::generate().unwrap();
    let (client, trust_client) = keys.flags("client", &version_1(&key), &key);
    let demanding = format!("{server} {trust_client}");
    pair(&demanding, &format!("{client} {trust_server}")).expect(0, "passed");
    pair(&demanding, &format!("{trust_server} --skip=base-types,structs,containers"))
        .expect(8, "FAILED testException");
}

#[test]
fn the_built_in_identity_is_not_offered_to_a_stranger() {
    let keys = Keys::new();
    let (certificate, issuer) = authority();
    let (identity, trust) = keys.flags("server", &certificate, issuer.key());
    let mut server = Server::start(&format!("--ssl {identity} {trust}"));
    server.client(&format!("--ssl {trust}"));
    server.stop_when_idle().expect(0, "peer sent no certificates");
}

#[test]
fn an_exact_match_is_not_enough_without_its_key() {
    let keys = Keys::new();
    let key = KeyPair::generate().unwrap();
    let (genuine, trust) = keys.flags("genuine", &version_1(&key), &key);
    let (other_key, _) = keys.flags("other", &version_1(&key), &KeyPair::generate().unwrap());
    pair(&genuine, &trust).expect(0, "passed");
    pair(&other_key, &trust).expect(79, "BadSignature");
}

#[test]
fn pem_files_may_have_a_byte_order_mark_and_crlf() {
    let keys = Keys::new();
    let (certificate, issuer) = authority();
    let from_windows = format!("\u{feff}{}", certificate.replace('\n', "\r\n"));
    let (server, trust) = keys.flags("server", &from_windows, issuer.key());
    pair(&server, &trust).expect(0, "passed");
}

#[test]
fn unusable_files_are_named() {
    let keys = Keys::new();
    let (certificate, _) = authority();
    let (mismatched, _) = keys.flags("server", &certificate, &KeyPair::generate().unwrap());
    let notes = keys.save("notes.txt", "no certificate here");
    let server = |flags: &str| run(&format!("server --port=0 --ssl {flags}"));
    server(&mismatched).expect(64, "--key is not the key of --cert");
    server(&format!("--ca={notes}")).expect(64, "notes.txt holds no certificate");
    server(&format!("{mismatched} --key={notes}")).expect(64, "holds no unencrypted private key");
    server(&format!("--ca={notes}.gone")).expect(64, "could not read");
}

#[test]
fn a_tls_server_answers_no_plain_call() {
    let server = Server::start("--ssl");
    assert!(!contains(&server.exchange(VOID_CALL), VOID_REPLY));
    server.client("--ssl --skip=large").expect(0, "passed");
}
