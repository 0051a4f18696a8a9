//! Single sign-on, second factors, fresh sign-ins and the throttle.

mod bad_tokens;
mod gitea;
mod passwords;
pub mod provider;
mod signing;
pub mod tab;

use interlock_integration_tests::*;

/// Makes every sign-in so far a century old.
pub fn age_sign_ins(world: &World) {
    world.server.tamper(r#"UPDATE tokens SET proof = replace(proof, '"20', '"19')"#).unwrap();
}

/// Gives the first admin the usual password, and a sign-in that is fresh.
fn with_password(world: &World) -> Client {
    let admin = &world.admin;
    let reset = world.server.offline("reset-password admin").json();
    let login = admin.cli(format!("login --invite {} --password-stdin", reset["invite"].text()));
    admin.with_token(login.stdin(admin.password()).json()["token"].text())
}

/// Has a second person confirm what the first one asked for.
#[track_caller]
fn confirm(second: &Client, asked: &serde_json::Value) -> serde_json::Value {
    assert_eq!(asked["status"], "pending", "{asked}");
    second.json(format!("request approve {}", asked["request"].text()))
}
