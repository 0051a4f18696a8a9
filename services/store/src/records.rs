//! One module per table: its entity, and the queries on it.

pub mod audit_event;
pub mod job;
pub mod lease;
pub mod log_chunk;
pub mod member;
pub mod org;
pub mod person;
pub mod plan;
pub mod push;
pub mod repo;
pub mod request;
pub mod run;
pub mod signature;
pub mod state;
pub mod token;
pub mod variable;
pub mod variable_change;
pub mod workspace;

pub use audit_event::Model as AuditRow;
pub use job::{JobStatus, Model as Job};
pub use lease::Model as Lease;
pub use log_chunk::Model as LogChunk;
pub use member::Model as Member;
pub use org::Model as Org;
pub use person::Model as Person;
pub use plan::{Changes, Model as Plan};
pub use push::Model as Push;
pub use repo::Model as Repo;
pub use request::{Change, Model as Request};
pub use run::Model as Run;
pub use signature::Model as Signature;
pub use state::{Model as State, StateStanding};
pub use token::{Model as Token, TokenKind};
pub use variable::Model as Variable;
pub use variable_change::Model as VariableChange;
pub use workspace::Model as Workspace;
