//! Password hashing.

use std::sync::Arc;

use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use argon2::{Algorithm, Argon2, Params, Version};
use tokio::sync::Semaphore;

use crate::{Error, Result, blocking};

/// Of OWASP's equivalent settings for Argon2id, the one whose buffer is large enough that the allocator always
/// returns it to the system.
const MEMORY_KIB: u32 = 46 * 1024;
const PASSES: u32 = 1;
/// Bounds the memory that a flood of sign-ins can take.
const AT_ONCE: usize = 2;

pub(crate) struct Passwords(Arc<Semaphore>);

impl Default for Passwords {
    fn default() -> Passwords {
        Passwords(Arc::new(Semaphore::new(AT_ONCE)))
    }
}

impl Passwords {
    pub async fn hash(&self, password: String) -> Result<String> {
        interlock_rules::names::check_password(&password)?;
        self.in_turn(move |argon2| Ok(argon2.hash_password(password.as_bytes()).map_err(Error::internal)?.to_string()))
            .await
    }

    /// Takes as long without a hash as with one, so that the time does not tell which names exist.
    pub async fn matches(&self, password: String, hash: Option<String>) -> Result<bool> {
        self.in_turn(move |argon2| match hash {
            Some(hash) => {
                let hash = PasswordHash::new(&hash).map_err(Error::internal)?;
                Ok(argon2.verify_password(password.as_bytes(), &hash).is_ok())
            }
            None => argon2.hash_password(password.as_bytes()).map(|_| false).map_err(Error::internal),
        })
        .await
    }

    async fn in_turn<T: Send + 'static>(
        &self,
        work: impl FnOnce(Argon2<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.0.clone().acquire_owned().await.map_err(Error::internal)?;
        let params = Params::new(MEMORY_KIB, PASSES, 1, None).map_err(Error::internal)?;
        blocking(move || {
            let _turn = turn;
            work(Argon2::new(Algorithm::Argon2id, Version::V0x13, params))
        })
        .await
    }
}
