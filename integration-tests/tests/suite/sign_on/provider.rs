//! A provider on loopback that says whatever a test wants, for the tokens that no real one gives.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use interlock_integration_tests::gitea::location;
use interlock_integration_tests::*;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub const CLIENT_SECRET: &str = "the-secret-of-the-client";

#[derive(Clone, Copy)]
pub enum Signature {
    Right,
    OtherKey,
    ClientSecret,
    None,
}

/// It serves until the tests end.
pub struct Provider {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

struct Script {
    url: String,
    key: EncodingKey,
    /// They replace those of a right token. Null takes one out.
    claims: Value,
    signature: Signature,
    user_information: Value,
    /// The query of the last visit to the authorization endpoint.
    asked: HashMap<String, String>,
}

impl Provider {
    pub fn start() -> Provider {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (claims, user_information, asked) = (json!({}), json!({}), HashMap::new());
        let script =
            Script { url: url.clone(), key: new_key(), claims, signature: Signature::Right, user_information, asked };
        let script = Arc::new(Mutex::new(script));
        let served = script.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let served = served.clone();
                std::thread::spawn(move || serve(&stream, &served));
            }
        });
        Provider { url, script }
    }

    /// `sso set`, with this provider.
    pub fn set_by(&self, admin: &Client, flags: &str) -> Cli {
        let set = format!("sso set {} --client-id interlock --client-secret-stdin {flags}", self.url);
        admin.cli(set).stdin(format!("{CLIENT_SECRET}\r\n"))
    }

    /// Unless told otherwise, the token is that of `pat` in the group `sre`, who has just given a password.
    pub fn will_say(&self, claims: Value, signature: Signature) {
        let mut script = self.script.lock().unwrap();
        (script.claims, script.signature) = (claims, signature);
    }

    pub fn will_add(&self, user_information: Value) {
        self.script.lock().unwrap().user_information = user_information;
    }

    /// Gives the address that the browser is sent back to.
    pub fn authorize(&self, authorization_url: &str) -> String {
        assert!(authorization_url.starts_with(&self.url));
        location(&send(request("GET", authorization_url))).to_owned()
    }
}

fn serve(mut stream: &TcpStream, script: &Mutex<Script>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    let target = head.first()?.split(' ').nth(1)?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let fields = url::form_urlencoded::parse(if body.is_empty() { query.as_bytes() } else { &body }).into_owned();
    let (status, body) = script.lock().unwrap().answer(path, fields.collect(), header("authorization: "));
    let body = body.to_string();
    write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len()).ok()
}

impl Script {
    fn answer(&mut self, path: &str, fields: HashMap<String, String>, authorization: &str) -> (String, Value) {
        let url = &self.url;
        let body = match path {
            "/.well-known/openid-configuration" => json!({
                "issuer": url, "authorization_endpoint": format!("{url}/authorize"), "token_endpoint": format!("{url}/token"),
                "jwks_uri": format!("{url}/keys"), "userinfo_endpoint": format!("{url}/user"),
            }),
            "/keys" => json!({"keys": [{"kty": "new"}, Jwk::from_encoding_key(&self.key, Algorithm::ES256).unwrap()]}),
            "/user" => self.user_information.clone(),
            "/authorize" => {
                self.asked = fields;
                let back =
                    format!("{}?code=a-code-that-works-once&state={}", self.asked["redirect_uri"], self.asked["state"]);
                return (format!("303 See Other\r\nlocation: {back}"), Value::Null);
            }
            "/token" if authorization != format!("Basic {}", STANDARD.encode(format!("interlock:{CLIENT_SECRET}"))) => {
                return ("401 Unauthorized".to_owned(), json!({"error": "invalid_client"}));
            }
            "/token"
                if URL_SAFE_NO_PAD.encode(Sha256::digest(&fields["code_verifier"])) == self.asked["code_challenge"] =>
            {
                json!({"id_token": self.id_token(), "access_token": "for the user's information"})
            }
            _ => return ("404 Not Found".to_owned(), Value::Null),
        };
        ("200 OK".to_owned(), body)
    }

    fn id_token(&self) -> String {
        let now = chrono::Utc::now().timestamp();
        let mut claims = json!({
            "iss": self.url, "aud": "interlock", "exp": now + 600, "auth_time": now, "nonce": self.asked["nonce"],
            "sub": "1", "preferred_username": "pat", "email": "pat@example.com", "email_verified": true, "groups": ["sre"],
        });
        let all = claims.as_object_mut().unwrap();
        all.extend(self.claims.as_object().unwrap().clone());
        all.retain(|_, value| !value.is_null());
        let sign = |algorithm, key: &EncodingKey| jsonwebtoken::encode(&Header::new(algorithm), &claims, key).unwrap();
        match self.signature {
            Signature::Right => sign(Algorithm::ES256, &self.key),
            Signature::OtherKey => sign(Algorithm::ES256, &new_key()),
            Signature::ClientSecret => {
                sign(Algorithm::HS256, &EncodingKey::from_secret(CLIENT_SECRET.repeat(2).as_bytes()).unwrap())
            }
            Signature::None => {
                [json!({"alg": "none"}), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()) + ".").concat()
            }
        }
    }
}

fn new_key() -> EncodingKey {
    let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
    EncodingKey::from_ec_der(pair.to_pkcs8v1().unwrap().as_ref())
}
