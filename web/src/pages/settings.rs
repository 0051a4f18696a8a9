//! Whatever the CLI can set: one module for each noun, each with its own routes.
//!
//! A page's content is a template that `shell` puts into the layout. `form` draws its fields.

mod account;
mod addresses;
mod break_glass;
mod choices;
mod flags;
pub(super) mod form;
mod freezes;
pub(super) mod notice;
mod overview;
pub(super) mod people;
mod policy;
mod reading;
pub(super) mod repos;
mod shell;
mod state;
mod tokens;
mod upload;
mod variables;
mod workspaces;

pub use flags::in_page_words;
pub use form::Form;
pub use freezes::{TIME_FORMAT, time};
pub use notice::{Outcome, show_change};
pub use overview::FirstPlan;
pub use shell::{Area, Shell, Tab, standing};

use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    let nouns = [
        account::routes(),
        break_glass::routes(),
        freezes::routes(),
        overview::routes(),
        people::routes(),
        policy::routes(),
        repos::routes(),
        state::routes(),
        tokens::routes(),
        variables::routes(),
        workspaces::routes(),
    ];
    nouns.into_iter().flatten().collect()
}
