//! The gauges. They are of the whole installation, so every server reports the same values.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use interlock_protocol::api::service::{PartStanding, Readiness, SchemaStanding};
use interlock_protocol::telemetry::{KeyValue, meter};
use interlock_store::clock;

use super::census::{self, Gauge, Readings};
use crate::{Control, Error};

/// A database that takes longer leaves its gauges absent.
const PATIENCE: Duration = Duration::from_secs(5);

/// What a scrape reads, so that none reaches the database, and when it was taken.
type Latest = Arc<RwLock<(Readings, Instant)>>;

impl Control {
    /// Runs until it is dropped, unless the process exports no metrics.
    pub async fn keep_gauges(self, interval: Duration) {
        let Some(meter) = meter() else { return };
        super::runs::start_counting();
        let latest: Latest = Arc::new(RwLock::new((Readings::default(), Instant::now())));
        for &gauge in Gauge::ALL {
            let (latest, (name, unit, about)) = (latest.clone(), gauge.description());
            let instrument = meter.f64_observable_gauge(name).with_unit(unit).with_description(about);
            instrument
                .with_callback(move |observer| {
                    let (readings, taken) = &*latest.read().unwrap_or_else(PoisonError::into_inner);
                    let is_fresh = taken.elapsed() < interval + 3 * PATIENCE;
                    for (labels, value) in readings.of(gauge).filter(|_| is_fresh) {
                        let labels = labels.iter().map(|(key, value)| KeyValue::new(*key, value.clone()));
                        observer.observe(value, &labels.collect::<Vec<_>>());
                    }
                })
                .build();
        }
        let mut was_failing = false;
        loop {
            let readings = self.take_readings(&mut was_failing).await;
            *latest.write().unwrap_or_else(PoisonError::into_inner) = (readings, Instant::now());
            tokio::time::sleep(interval).await;
        }
    }

    async fn take_readings(&self, was_failing: &mut bool) -> Readings {
        let (db, now) = (self.store.read(), clock::now());
        let counting = async {
            let counted = tokio::time::timeout(PATIENCE, db.census(now)).await.map_err(Error::internal)?;
            Ok::<_, Error>(counted?)
        };
        let counted = counting.await;
        if let Some(error) = counted.as_ref().err().filter(|_| !*was_failing) {
            tracing::warn!(error = error.cause(), "the gauges are absent until the database answers for them");
        }
        *was_failing = counted.is_err();
        let mut readings = counted.map(|counted| census::readings(&counted, now)).unwrap_or_default();
        let Readiness { database, schema, bucket, master_key, redis, .. } = self.server_readiness();
        let schema = PartStanding::of(Some(schema != SchemaStanding::TooNew));
        let needed = [("database", database), ("schema", schema), ("bucket", bucket), ("master_key", master_key)];
        for (part, standing) in needed.into_iter().chain([("redis", redis)]) {
            if standing != PartStanding::Unused {
                readings.add(Gauge::DependencyUp, &[("part", part)], f64::from(standing == PartStanding::Up));
            }
        }
        readings
    }
}
