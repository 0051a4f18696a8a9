//! Age keys, read from text as `age-keygen` writes it and as people then edit it.

use std::collections::BTreeSet;
use std::io::{Read, Write};

pub use age::stream::StreamWriter as Encrypting;
use age::{DecryptError, Decryptor, Encryptor, pq, x25519};

const MAX_RECIPIENTS: usize = 20;

/// Public keys that can be used together, sorted, each once.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recipients(Vec<String>);

pub struct Identities(Vec<Box<dyn age::Identity>>);

/// No message repeats a line, which may be a private key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    #[error(
        "Give from 1 to {MAX_RECIPIENTS} recipients. `age-keygen -o key.txt` makes a key and prints its recipient."
    )]
    RecipientCount,
    #[error(
        "That is a private key, which the server must never have. Give its recipient, which `age-keygen -y FILE` prints."
    )]
    PrivateKey,
    #[error(
        "Recipient number {0} is not an age public key, or has a typing error. Give one that `age-keygen` made, \
         which begins with age1. SSH and plugin keys are not supported."
    )]
    NotARecipient(usize),
    #[error("age does not mix post-quantum recipients (age1pq1…) with others. Give only one kind.")]
    Mixed,
    #[error(
        "It holds no age identity, a line that begins with AGE-SECRET-KEY-. Give the file that `age-keygen -o` wrote. \
         If a passphrase protects it, pipe `age -d FILE` into `--identity -`."
    )]
    NoIdentity,
    #[error("It is not encrypted to this identity. `age-keygen -y FILE` must print one of escrow's recipients.")]
    WrongIdentity,
    #[error("It is cut off, altered, or not an age file.")]
    Damaged,
}

impl Recipients {
    /// Each text is one recipient, or a file of them.
    pub fn parse(texts: &[String]) -> Result<Recipients, KeyError> {
        if texts
            .iter()
            .any(|text| text.to_ascii_uppercase().contains("AGE-SECRET-KEY-") || text.contains("PRIVATE KEY"))
        {
            return Err(KeyError::PrivateKey);
        }
        let given: Vec<String> = texts.iter().flat_map(|text| entries(text)).map(str::to_ascii_lowercase).collect();
        let distinct = BTreeSet::from_iter(given.iter().cloned());
        if !(1..=MAX_RECIPIENTS).contains(&distinct.len()) {
            return Err(KeyError::RecipientCount);
        }
        encryptor(&given)?;
        Ok(Recipients(distinct.into_iter().collect()))
    }

    pub fn into_keys(self) -> Vec<String> {
        self.0
    }

    pub fn encrypt(&self, plain: &[u8]) -> std::io::Result<Vec<u8>> {
        let room = Vec::with_capacity(plain.len() + plain.len() / 4096 + (64 << 10));
        let mut writer = self.encrypting(room)?;
        writer.write_all(plain)?;
        writer.finish()
    }

    /// What is written is whole only after `finish`.
    pub fn encrypting<W: Write>(&self, output: W) -> std::io::Result<Encrypting<W>> {
        encryptor(&self.0).map_err(std::io::Error::other)?.wrap_output(output)
    }
}

impl Identities {
    pub fn parse(text: &str) -> Result<Identities, KeyError> {
        let identities: Vec<_> = entries(text).filter_map(identity).collect();
        if identities.is_empty() { Err(KeyError::NoIdentity) } else { Ok(Identities(identities)) }
    }

    pub fn decrypt(&self, encrypted: &[u8]) -> Result<Vec<u8>, KeyError> {
        let opened = Decryptor::new_buffered(encrypted).and_then(|file| file.decrypt(self.0.iter().map(AsRef::as_ref)));
        let mut reader = opened.map_err(|error| match error {
            DecryptError::NoMatchingKeys => KeyError::WrongIdentity,
            _ => KeyError::Damaged,
        })?;
        let mut plain = Vec::with_capacity(encrypted.len());
        reader.read_to_end(&mut plain).map_err(|_| KeyError::Damaged)?;
        Ok(plain)
    }
}

/// Files that were joined keep their byte-order marks, and `age-keygen` labels the recipient that it prints.
fn entries(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\n', '\r', '\u{feff}']).filter_map(|line| line.split('#').next());
    lines
        .flat_map(|line| line.trim().trim_start_matches("Public key:").split([' ', '\t', ',']))
        .filter(|entry| !entry.is_empty())
}

fn encryptor(keys: &[String]) -> Result<Encryptor, KeyError> {
    let parsed = keys.iter().zip(1..).map(|(key, number)| recipient(key).ok_or(KeyError::NotARecipient(number)));
    let parsed: Vec<_> = parsed.collect::<Result<_, _>>()?;
    Encryptor::with_recipients(parsed.iter().map(AsRef::as_ref)).map_err(|_| KeyError::Mixed)
}

#[expect(deprecated, reason = "most people's keys are X25519, which every version of `age` opens")]
fn recipient(key: &str) -> Option<Box<dyn age::Recipient>> {
    match key.parse::<x25519::Recipient>() {
        Ok(classic) => Some(Box::new(classic)),
        Err(_) => Some(Box::new(key.parse::<pq::Recipient>().ok()?)),
    }
}

fn identity(key: &str) -> Option<Box<dyn age::Identity>> {
    match key.parse::<x25519::Identity>() {
        Ok(classic) => Some(Box::new(classic)),
        Err(_) => Some(Box::new(key.parse::<pq::Identity>().ok()?)),
    }
}

#[cfg(test)]
mod tests {
    use age::secrecy::ExposeSecret;

    use super::*;

    #[expect(deprecated, reason = "it is the usual kind of key")]
    fn pair() -> (String, String) {
        let key = x25519::Identity::generate();
        (key.to_public().to_string(), key.to_string().expose_secret().to_owned())
    }

    #[test]
    fn recipients_read_the_same_however_they_were_saved() {
        let (one, two) = (pair().0, pair().0);
        let clean = Recipients::parse(&[one.clone(), two.clone()]).unwrap();
        for text in [
            format!("\u{feff}# Ops\r\n{two}  # the safe\r\n\r\n\u{feff}{one}\r\n"),
            format!("Public key: {one}\n{}\n{one}", two.to_uppercase()),
            format!("{one}, {two}"),
        ] {
            assert_eq!(Recipients::parse(&[text]).unwrap(), clean);
        }
    }

    #[test]
    fn what_is_no_recipient_is_refused_by_name() {
        let (public, private) = pair();
        let quantum = pq::Identity::generate().to_public().to_string();
        let refusal = |text: String| Recipients::parse(&[text]).unwrap_err();
        assert_eq!(refusal("# nobody".into()), KeyError::RecipientCount);
        assert_eq!(refusal(format!("{public}\n# {private}")), KeyError::PrivateKey);
        assert_eq!(refusal(format!("{public}\n{}", &public[..61])), KeyError::NotARecipient(2));
        assert_eq!(refusal(format!("{public}\n{quantum}")), KeyError::Mixed);
        assert_eq!(Identities::parse(&public).err(), Some(KeyError::NoIdentity));
    }

    #[test]
    fn only_a_whole_file_opens_and_only_for_its_recipients() {
        let quantum = pq::Identity::generate();
        for (public, private) in [pair(), (quantum.to_public().to_string(), quantum.to_string().expose_secret().into())]
        {
            let encrypted = Recipients::parse(&[public]).unwrap().encrypt(b"state").unwrap();
            let identities = Identities::parse(&format!("\u{feff}# created\r\n {private} \r\n")).unwrap();
            assert_eq!(identities.decrypt(&encrypted).unwrap(), b"state");
            assert_eq!(identities.decrypt(&encrypted[..encrypted.len() - 1]), Err(KeyError::Damaged));
            assert_eq!(Identities::parse(&pair().1).unwrap().decrypt(&encrypted), Err(KeyError::WrongIdentity));
        }
    }
}
