//! What a job must not show. More of it becomes known as the job goes on.

use std::sync::{Arc, Mutex, PoisonError};

use interlock_config::{Variable, literal_texts};
use interlock_protocol::runner::Job;
use interlock_review::{Masker, Plan, Secrets};

use crate::site::variables;

/// Clones share it.
#[derive(Clone, Default)]
pub struct KnownSecrets {
    secrets: Arc<Mutex<Secrets>>,
    /// Locked apart, so that masking does not wait while a large state is searched.
    masker: Arc<Mutex<Arc<Masker>>>,
}

impl KnownSecrets {
    pub fn learn(&self, lesson: impl FnOnce(&mut Secrets)) {
        let mut secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        lesson(&mut secrets);
        let masker = Arc::new(secrets.masker());
        *self.masker.lock().unwrap_or_else(PoisonError::into_inner) = masker;
    }

    pub fn masker(&self) -> Arc<Masker> {
        Arc::clone(&self.masker.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

pub fn add_job_secrets(secrets: &mut Secrets, job: &Job) {
    secrets.add(&job.engine_password);
    job.former_secrets.iter().for_each(|value| secrets.add(value));
    job.variables.iter().filter(|variable| variable.secret).for_each(|variable| secrets.add(&variable.value));
}

/// Adds the values and defaults of variables that are declared sensitive, and the parts of secret collections.
pub fn add_declared_secrets(secrets: &mut Secrets, job: &Job, declared: &[Variable]) {
    let sensitive = declared.iter().filter(|block| block.sensitive);
    sensitive.flat_map(|block| &block.default_texts).for_each(|text| secrets.add(text));
    for variable in &job.variables {
        let block = variables::declaration(variable, declared);
        let Some(block) = block.filter(|block| block.sensitive || variable.secret) else { continue };
        secrets.add(&variable.value);
        if variable.hcl || !block.takes_text {
            literal_texts(&variable.value).iter().for_each(|text| secrets.add(text));
        }
    }
}

/// A plan that cannot be read is refused by the server.
pub fn add_plan_secrets(secrets: &mut Secrets, plan_json: &[u8]) {
    if let Ok(plan) = Plan::parse(plan_json) {
        secrets.add_from_plan(&plan);
    }
}
