//! The throttle, TOTP, and the operator's way back in.

use interlock_integration_tests::*;
use serde_json::json;
use totp_rs::Totp;

use super::tab::Tab;

/// The test is the proxy, and only names these addresses in its header.
fn login_from(world: &World, host: u8, name: &str, password: &str) -> Reply {
    let call = request("POST", &format!("{}/api/v1/login", world.server.url));
    send(call.header("x-forwarded-for", format!("192.0.2.{host}")).json(&json!({"name": name, "password": password})))
}

#[test]
fn guessing_is_throttled_without_telling_names_or_locking_the_owner_out() {
    let mut world = World::with(ServerOptions::default().without_runner().flag("--trusted-proxy", "127.0.0.1"));
    let ann = world.person("ann", "viewer");
    let right_from = |world: &World, host| login_from(world, host, "ann", &ann.password());
    right_from(&world, 100).expect(200);

    for name in ["ann", "nobody"] {
        let guess = || login_from(&world, 1, name, "a guess").status;
        let mut statuses =
            std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(guess)).map(|one| one.join().unwrap()));
        statuses.sort_unstable();
        assert_eq!(statuses, [401, 401, 401, 401, 401, 429, 429, 429], "{name}");
    }
    world.server.restart();
    let throttled = right_from(&world, 1);
    assert_says(throttled.expect(429)["message"].text(), &["Try again in", "reset-password"]);
    let wait: u64 = throttled.headers["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((1..=180).contains(&wait), "{wait}");

    // From many addresses a stranger fills the account's gauge, which holds up only unfamiliar ones.
    for guess in 0..15 {
        login_from(&world, 2 + guess / 5, "ann", "a guess").expect(401);
    }
    assert_eq!([9, 100].map(|host| right_from(&world, host).status), [429, 200]);

    let accept = |_| ann.call("POST", "/invitations/accept", Some(&json!({"code": "guess", "password": ""}))).status;
    let statuses: Vec<u16> = (0..40).map(accept).collect();
    assert_eq!((&statuses[..30], statuses[39]), (&[404; 30][..], 429));

    let code = world.server.offline("reset-password ann").json();
    assert_eq!([1, 9].map(|host| right_from(&world, host).status), [200, 200]);
    ann.cli(format!("login --invite {} --password-stdin", code["invite"].text())).stdin("a new password").json();
}

#[test]
fn a_second_factor_guards_every_way_in_and_no_code_works_twice() {
    let world = World::without_runner();
    let (admin, ann) = (&world.admin, world.person("ann", "viewer"));
    let with_password = |words: String| ann.cli(words + " --password-stdin").stdin(ann.password());
    let login = |code: &str| with_password(format!("login --name ann --code {code}"));

    ann.cli("totp enable --password-stdin").stdin("not her password").refused();
    let setup = with_password("totp enable".into()).json();
    let (app, now) = (Totp::from_url(setup["url"].text()).unwrap(), chrono::Utc::now().timestamp().unsigned_abs());
    let [stale, present, next] = [now - 120, now, now + 30].map(|time| app.generate(time).to_string());
    assert_eq!(ann.json("totp status")["totp"], false);
    assert_says(&ann.refused(format!("totp confirm {stale}")), &["clock"]);
    let codes = ann.json(format!("totp confirm {present}"))["recovery_codes"].take();
    let recovery: Vec<&str> = codes.list().iter().map(Json::text).collect();

    assert_says(&with_password("login --name ann".into()).refused(), &["--code"]);
    assert_says(&login(&present).refused(), &["used already"]);
    login(&next).json();
    login(&next).refused();
    let fields = [("form_id", "sign-in"), ("name", "ann"), ("password", &ann.password())];
    let mut tab = Tab::open(&world);
    assert_says(
        &tab.submit("/login", "/login", &fields).body,
        &["also takes the code", r#"class="second-factor" open"#],
    );
    let typed = recovery[0].to_uppercase().replace('-', " ");
    assert_eq!(tab.submit("/login", "/login", &[&fields[..], &[("one_time_code", &typed)]].concat()).status, 303);
    assert_says(&tab.get("/account/totp").body, &["9 recovery codes left"]);

    admin.json("org create labs");
    let invited = admin.in_org("labs").json("user invite ann --email ann@example.com --role viewer");
    let join = |flags: &str| with_password(format!("login --invite {} {flags}", invited["invite"].text()));
    join("").refused();
    join(&format!("--code {}", recovery[1])).json();
    let renewed = with_password(format!("totp recovery-codes --code {}", recovery[2])).json()["recovery_codes"].take();
    for used_or_replaced in [recovery[0], recovery[3]] {
        assert_says(&login(used_or_replaced).refused(), &["wrong"]);
    }
    assert_says(&login(renewed[0].text()).refused(), &["too many attempts"]);

    let reset = |flags: &str| {
        let code = world.server.offline(format!("reset-password ann {flags}")).json();
        format!("login --invite {}", code["invite"].text())
    };
    assert_says(&with_password(reset("")).refused(), &["authenticator app"]);
    with_password(format!("totp disable --code {stale}")).refused();
    let back = ann.with_token(with_password(reset("--clear-totp")).json()["token"].text());
    assert_eq!(back.json("totp status")["totp"], false);
    assert_eq!(admin.events("kind=member.password_reset")[0]["details"]["totp_cleared"], true);
    assert_lacks("the export", admin.verified_audit(), &[setup["secret"].text(), recovery[0], renewed[0].text()]);
}
