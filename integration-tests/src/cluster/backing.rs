//! What the servers of one installation share: a database, a prefix in a bucket, and Redis.

use std::sync::Arc;

use url::Url;

use super::databases::OwnDatabase;
use super::services::address_of;
use super::{Blobs, Postgres, Proxy, Redis, Seaweed, blobs, execute, query};

/// The database and the blobs go when the last clone does.
#[derive(Clone)]
pub struct Backing {
    pub database_url: String,
    pub redis_url: String,
    /// `s3://BUCKET/PREFIX`.
    pub blobs_url: String,
    seaweed: Url,
    prefix: String,
    _shared: Option<Arc<InSharedServices>>,
}

struct InSharedServices {
    _database: OwnDatabase,
    seaweed: Url,
    prefix: String,
}

/// One server's ways to its backing.
pub struct Links {
    pub database: Proxy,
    pub redis: Proxy,
    pub bucket: Proxy,
}

impl Backing {
    /// In the shared services, without tables or blobs.
    pub fn create() -> Backing {
        Backing::around(OwnDatabase::empty(&shared("POSTGRES")))
    }

    /// The same with empty tables, which saves the first server their making.
    pub fn migrated() -> Backing {
        Backing::around(OwnDatabase::migrated(&shared("POSTGRES")))
    }

    /// It needs no shared services.
    pub fn in_own(postgres: &Postgres, redis: &Redis, seaweed: &Seaweed) -> Backing {
        Backing::at(&postgres.url, &redis.url, &seaweed.url)
    }

    /// With the database in the test's own PostgreSQL instead.
    pub fn with_postgres(self, postgres: &Postgres) -> Backing {
        Backing { database_url: postgres.url.clone(), ..self }
    }

    pub fn with_redis(self, redis: &Redis) -> Backing {
        Backing { redis_url: redis.url.clone(), ..self }
    }

    pub fn with_seaweed(self, seaweed: &Seaweed) -> Backing {
        Backing { seaweed: Url::parse(&seaweed.url).expect("a URL"), ..self }
    }

    /// The `AWS_*` variables that reach the bucket.
    pub fn env(&self) -> Vec<(String, String)> {
        let variables = [
            ("AWS_ENDPOINT_URL", self.seaweed.origin().ascii_serialization()),
            ("AWS_ALLOW_HTTP", (self.seaweed.scheme() == "http").to_string()),
            ("AWS_REGION", "us-east-1".to_owned()),
            ("AWS_ACCESS_KEY_ID", self.seaweed.username().to_owned()),
            ("AWS_SECRET_ACCESS_KEY", self.seaweed.password().unwrap_or_default().to_owned()),
        ];
        variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// `--database URL --blobs URL --redis URL`.
    pub fn flags(&self) -> String {
        self.settings().map(|(flag, url)| format!("{flag} {url}")).join(" ")
    }

    pub fn blobs(&self) -> Blobs {
        Blobs::in_bucket(&self.seaweed, &self.prefix)
    }

    /// Gives the database's refusal.
    pub fn tamper(&self, sql: &str) -> Result<(), String> {
        execute(&self.database_url, sql)
    }

    #[track_caller]
    pub fn query(&self, sql: &str) -> Vec<String> {
        query(&self.database_url, sql)
    }

    pub(crate) fn settings(&self) -> [(&'static str, &str); 3] {
        [("--database", &self.database_url), ("--blobs", &self.blobs_url), ("--redis", &self.redis_url)]
    }

    pub(crate) fn links(&self) -> Links {
        let to = |url: &str| Proxy::to(address_of(url));
        Links { database: to(&self.database_url), redis: to(&self.redis_url), bucket: to(self.seaweed.as_str()) }
    }

    /// As a server sees it whose connections go through `links`.
    pub(crate) fn through(&self, links: &Links) -> Backing {
        let via = |url: &str, proxy: &Proxy| url.replacen(&address_of(url), &proxy.address, 1);
        Backing {
            database_url: via(&self.database_url, &links.database),
            redis_url: via(&self.redis_url, &links.redis),
            seaweed: Url::parse(&via(self.seaweed.as_str(), &links.bucket)).expect("a URL"),
            ..self.clone()
        }
    }

    fn around(database: OwnDatabase) -> Backing {
        let backing = Backing::at(&database.url, &shared("REDIS"), &shared("S3"));
        let shared_part =
            InSharedServices { _database: database, seaweed: backing.seaweed.clone(), prefix: backing.prefix.clone() };
        Backing { _shared: Some(Arc::new(shared_part)), ..backing }
    }

    fn at(database_url: &str, redis_url: &str, seaweed_url: &str) -> Backing {
        let (seaweed, prefix) = (Url::parse(seaweed_url).expect("a URL"), format!("test-{:016x}", fastrand::u64(..)));
        Backing {
            database_url: database_url.to_owned(),
            redis_url: redis_url.to_owned(),
            blobs_url: format!("s3:/{}/{prefix}", seaweed.path()),
            seaweed,
            prefix,
            _shared: None,
        }
    }
}

impl Drop for InSharedServices {
    fn drop(&mut self) {
        blobs::clear(&self.seaweed, &self.prefix);
    }
}

fn shared(service: &str) -> String {
    let name = format!("INTERLOCK_TEST_{service}");
    std::env::var(&name).unwrap_or_else(|_| {
        panic!("{name} is not set. Run the tests with scripts/test, which starts PostgreSQL, Redis and SeaweedFS.")
    })
}
