//! Identifiers, each of its own type, and the randomness that makes them.

use serde::{Deserialize, Serialize};

use crate::columns::{Text, text_column};
use crate::records;

/// Names a record that [`crate::Db::get`] can load.
pub trait RecordId: Clone + std::fmt::Display + Into<sea_orm::Value> {
    type Entity: sea_orm::EntityTrait<PrimaryKey: sea_orm::PrimaryKeyTrait<ValueType = Self>>;
}

macro_rules! ids {
    ($($name:ident $prefix:literal $module:ident,)+) => {$(
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(String);

        impl $name {
            pub fn generate() -> Self {
                Self(format!("{}-{}", $prefix, random_hex::<8>()))
            }

            /// An id as someone gave it. It may name nothing.
            pub fn given(text: &str) -> Self {
                Self(text.to_owned())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl Text for $name {
            fn to_text(&self) -> String {
                self.0.clone()
            }

            fn from_text(text: String) -> serde_json::Result<Self> {
                Ok(Self(text))
            }
        }

        impl From<&$name> for sea_orm::Value {
            fn from(id: &$name) -> Self {
                id.to_text().into()
            }
        }

        impl sea_orm::TryFromU64 for $name {
            fn try_from_u64(_: u64) -> Result<Self, sea_orm::DbErr> {
                Err(sea_orm::DbErr::ConvertFromU64(stringify!($name)))
            }
        }

        impl RecordId for $name {
            type Entity = records::$module::Entity;
        }

        text_column!($name);
    )+};
}

ids! {
    OrgId "org" org,
    MemberId "mem" member,
    TokenId "tok" token,
    RepoId "repo" repo,
    WorkspaceId "ws" workspace,
    VariableId "var" variable,
    RunId "run" run,
    JobId "job" job,
    StateId "sv" state,
    RequestId "req" request,
    PolicyId "pol" policy,
    FreezeId "frz" freeze,
    GrantId "grant" grant,
    OpeningId "glass" opening,
}

/// `N` bytes from the system's generator, in hexadecimal.
pub fn random_hex<const N: usize>() -> String {
    hex::encode(random_bytes::<N>())
}

pub(crate) fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a random number generator");
    bytes
}
