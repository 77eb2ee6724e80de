//! Makes jsonwebtoken sign and verify with ring, which is linked for TLS anyway. jsonwebtoken's pure Rust code takes
//! several times as long.

use jsonwebtoken::{
    Algorithm, DecodingKey, DecodingKeyKind, EncodingKey,
    crypto::{CryptoProvider, JwtSigner, JwtVerifier, KeyUtils},
    errors::{ErrorKind, Result},
    signature::{Error, Signer, Verifier},
};
use ring::{
    hmac,
    signature::{self, RsaPublicKeyComponents, UnparsedPublicKey},
};

pub fn install() {
    static RING: CryptoProvider = CryptoProvider {
        signer_factory: |algorithm, key| Ok(Box::new(Secret::new(*algorithm, key)?)),
        verifier_factory: |algorithm, key| Ok(Box::new(Checker(*algorithm, key.clone()))),
        key_utils: KeyUtils::new_unimplemented(),
    };
    RING.install_default().ok();
}

fn hmac_key(algorithm: Algorithm, secret: &[u8]) -> Option<hmac::Key> {
    let digest = match algorithm {
        Algorithm::HS256 => hmac::HMAC_SHA256,
        Algorithm::HS384 => hmac::HMAC_SHA384,
        Algorithm::HS512 => hmac::HMAC_SHA512,
        _ => return None,
    };
    Some(hmac::Key::new(digest, secret))
}

struct Secret(Algorithm, hmac::Key);

impl Secret {
    fn new(algorithm: Algorithm, key: &EncodingKey) -> Result<Self> {
        Ok(Self(algorithm, hmac_key(algorithm, key.as_bytes()).ok_or(ErrorKind::InvalidAlgorithm)?))
    }
}

impl Signer<Vec<u8>> for Secret {
    fn try_sign(&self, message: &[u8]) -> std::result::Result<Vec<u8>, Error> {
        Ok(hmac::sign(&self.1, message).as_ref().into())
    }
}

impl JwtSigner for Secret {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

struct Checker(Algorithm, DecodingKey);

impl Verifier<Vec<u8>> for Checker {
    fn verify(&self, message: &[u8], signed: &Vec<u8>) -> std::result::Result<(), Error> {
        use DecodingKeyKind::{RsaModulusExponent, SecretOrDer};

        // Some providers publish a modulus with the zero that makes it positive in Java, which ring refuses.
        let rsa = |padding, n: &[u8], e| {
            RsaPublicKeyComponents { n: &n[n.iter().take_while(|byte| **byte == 0).count()..], e }
                .verify(padding, message, signed)
        };
        let curve = |curve, key| UnparsedPublicKey::new(curve, key).verify(message, signed);
        match (self.0, self.1.kind()) {
            (Algorithm::RS256, RsaModulusExponent { n, e }) => {
                rsa(&signature::RSA_PKCS1_2048_8192_SHA256, n, e.as_slice())
            }
            (Algorithm::PS256, RsaModulusExponent { n, e }) => {
                rsa(&signature::RSA_PSS_2048_8192_SHA256, n, e.as_slice())
            }
            (Algorithm::ES256, SecretOrDer(key)) => {
                curve(&signature::ECDSA_P256_SHA256_FIXED as &dyn signature::VerificationAlgorithm, key)
            }
            (Algorithm::ES384, SecretOrDer(key)) => curve(&signature::ECDSA_P384_SHA384_FIXED, key),
            (Algorithm::EdDSA, SecretOrDer(key)) => curve(&signature::ED25519, key),
            (other, SecretOrDer(key)) => hmac::verify(&hmac_key(other, key).ok_or_else(Error::new)?, message, signed),
            _ => return Err(Error::new()),
        }
        .map_err(|_| Error::new())
    }
}

impl JwtVerifier for Checker {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}
