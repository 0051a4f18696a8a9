//! Which engine a job runs, and where its providers and modules come from.

mod credentials;

use interlock_config::Engine;
use interlock_protocol::runner::Toolchain;
use interlock_rules::engines::Constraint;
use interlock_rules::variables::Phase;

use crate::jobs::Assignment;
use crate::work::Work;
use crate::{Error, Result};

impl Work<'_> {
    pub(crate) async fn toolchain(&self, Assignment { job, workspace, .. }: &Assignment) -> Result<Toolchain> {
        // An apply finds its modules in the artifact, and may only have to fetch providers.
        let logins = self.source_logins(*job.phase == Phase::Plan).await?;
        Ok(Toolchain { tenant: workspace.org_id.to_string(), engine_version: workspace.engine_version.clone(), logins })
    }
}

/// A pin as it is kept. Blank text is none.
pub(crate) fn checked_pin(given: &str, engine: Engine) -> Result<Option<String>> {
    let pin = given.split_whitespace().collect::<Vec<_>>().join(" ");
    if pin.is_empty() {
        return Ok(None);
    }
    let constraint = Constraint::parse_pin(&pin).map_err(|error| Error::Invalid(error.to_string()))?;
    let (product, (major, minor)) = (engine.product(), engine.oldest_release());
    if !constraint.reaches((major, minor)) {
        return Err(Error::Invalid(format!(
            "Interlock runs {product} from {major}.{minor} on, and no such version fits {pin:?}. \
             Pin another (--engine-version)."
        )));
    }
    Ok(Some(pin))
}
