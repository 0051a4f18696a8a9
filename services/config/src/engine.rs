//! The two engines, and which files each of them reads.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The program that plans and applies. It displays as the name of its executable.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::AsRefStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Engine {
    Tofu,
    Terraform,
}

impl Engine {
    /// In order of preference.
    pub const ALL: [Engine; 2] = [Engine::Tofu, Engine::Terraform];

    pub fn product(self) -> &'static str {
        match self {
            Engine::Tofu => "OpenTofu",
            Engine::Terraform => "Terraform",
        }
    }

    /// The major and minor number of the oldest release that Interlock runs.
    pub fn oldest_release(self) -> (u64, u64) {
        match self {
            Engine::Tofu => (1, 6),
            Engine::Terraform => (1, 5),
        }
    }

    /// Whether this engine loads a file of this name as part of a module.
    pub fn reads(self, file_name: &str) -> bool {
        let endings: &[&str] = match self {
            Engine::Tofu => &[".tf", ".tf.json", ".tofu", ".tofu.json"],
            Engine::Terraform => &[".tf", ".tf.json"],
        };
        !file_name.starts_with('.') && endings.iter().any(|ending| file_name.ends_with(ending))
    }
}
