//! Single sign-on and second factors.

mod again;
mod provider;
mod settings;
mod terminal;
mod totp;

pub use again::confirm_first;
use interlock_protocol::api::sign_on::Credentials;

use crate::fields::Fields;
use crate::routes::Route;

pub fn routes() -> Vec<Route> {
    let parts = [again::routes(), provider::routes(), settings::routes(), terminal::routes(), totp::routes()];
    parts.into_iter().flatten().collect()
}

fn credentials(fields: &Fields) -> Credentials {
    Credentials { password: fields.text("password").to_owned(), one_time_code: fields.optional("one_time_code") }
}
