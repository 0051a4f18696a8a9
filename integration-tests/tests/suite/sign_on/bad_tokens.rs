//! What a faulty or hostile provider, or another browser, can bring to the callback.

use interlock_integration_tests::*;
use serde_json::json;

use super::provider::{Provider, Signature};
use super::tab::{Tab, onward};
use super::with_password;

#[test]
fn p9_only_a_right_token_in_the_browser_that_asked_signs_anyone_in() {
    let (mut world, provider) = (World::without_runner(), Provider::start());
    let admin = with_password(&world);
    admin.json("org create labs");
    for admin in [admin.clone(), admin.in_org("labs")] {
        provider.set_by(&admin, "").json();
        admin.json("team set sre --group sre --role operator");
    }
    admin.in_org("labs").invite("lee", "--role viewer");
    let arrive = |tab: &mut Tab, claims, signature| {
        provider.will_say(claims, signature);
        let back = provider.authorize(&tab.begin_sso("default"));
        tab.get(&back)
    };

    for (claims, signature, fault) in [
        (json!({}), Signature::OtherKey, "keys signed it"),
        (json!({}), Signature::ClientSecret, "not signed with a public key"),
        (json!({}), Signature::None, "not a signed JWT"),
        (json!({"iss": format!("{}/other", provider.url)}), Signature::Right, "another issuer"),
        (json!({"aud": "other"}), Signature::Right, "another client"),
        (json!({"aud": ["interlock", "other"]}), Signature::Right, "another client"),
        (json!({"azp": "other"}), Signature::Right, "another client"),
        (json!({"exp": 1_000_000}), Signature::Right, "expired"),
        (json!({"exp": null}), Signature::Right, "lacks a required claim"),
        (json!({"nonce": "other"}), Signature::Right, "another sign-in"),
        (json!({"nonce": null}), Signature::Right, "another sign-in"),
        (json!({"sub": ""}), Signature::Right, "names nobody"),
        (json!({"groups": null}), Signature::Right, "about someone else"),
    ] {
        let reply = arrive(&mut Tab::open(&world), claims.clone(), signature);
        assert_eq!((reply.status, reply.headers.get("set-cookie")), (401, None), "{claims}");
        assert_says(&reply.body, &[fault]);
    }

    provider.will_say(json!({}), Signature::Right);
    let mut tab = Tab::open(&world);
    let back = provider.authorize(&tab.begin_sso("default"));
    assert_eq!(Tab::open(&world).get(&back).status, 401, "in another browser");
    let back = provider.authorize(&tab.begin_sso("default"));
    assert_eq!(tab.get(&back.replace("/sso/default/", "/sso/labs/")).status, 401, "at another organization");
    let back = provider.authorize(&tab.begin_sso("default"));
    assert_says(&tab.get(&back.replace("code=", "error=access_denied&x=")).body, &["(access_denied)"]);
    assert_eq!(admin.get("members").each("name"), ["admin"]);
    let back = provider.authorize(&tab.begin_sso("default"));
    assert_eq!([tab.get(&back).status, tab.get(&back).status], [303, 401], "a second time");

    // Whatever name and address the provider claims, it never reaches an account that exists.
    let newcomer = |claims| arrive(&mut Tab::open(&world), claims, Signature::Right);
    let as_admin = json!({"sub": "2", "preferred_username": "Admin@example.com", "email": "new@example.com"});
    assert_says(&newcomer(as_admin.clone()).body, &["The member admin has your name"]);
    let mut own_tab = Tab::of(&world, &admin);
    let spare = json!({"sub": "9", "preferred_username": "spare", "email": "spare@example.com", "groups": []});
    provider.will_say(spare, Signature::Right);
    let there = onward(&own_tab.submit("/account", "/account/link", &[("org", "default")]));
    assert_eq!(own_tab.get(&provider.authorize(&there)).status, 303);
    assert_says(&newcomer(as_admin).body, &["The member admin has your name"]);
    let as_pat = json!({"sub": "2", "preferred_username": "kim", "email_verified": false});
    assert_says(&newcomer(as_pat).body, &["The member pat has your name or address"]);
    let alias = json!({"sub": "2", "preferred_username": "kim", "email": "kim@example.com"});
    assert_says(
        &arrive(&mut Tab::of(&world, &admin), alias, Signature::Right).body,
        &["signed in as the member admin"],
    );
    provider.will_add(json!({"sub": "2", "groups": "sre"}));
    let as_lee = json!({
        "sub": "2", "preferred_username": "lee", "email": "lee@example.com", "email_verified": false, "groups": null,
    });
    assert_eq!(newcomer(as_lee).status, 303);
    let lee = admin.get("members").find("name", "lee.default").clone();
    assert_eq!((&lee["role"], &lee["emails"]), (&json!("operator"), &json!([])));

    // A removal also holds for someone who was never linked.
    let dee = world.person("dee", "viewer");
    admin.json("user remove dee");
    let as_dee = json!({"sub": "3", "preferred_username": "other", "email": dee.email()});
    assert_says(&newcomer(as_dee.clone()).body, &["was removed", "sso readmit dee"]);
    assert_says(&own_tab.get("/orgs/default/settings/sign-in").body, &["Never linked"]);
    admin.json("sso readmit dee");
    assert_eq!(newcomer(as_dee).status, 303);

    // The provider cannot go while only it lets an admin in.
    let (labs, mut pats_tab) = (admin.in_org("labs"), Tab::open(&world));
    provider.will_say(json!({}), Signature::Right);
    let back = provider.authorize(&pats_tab.begin_sso("labs"));
    pats_tab.get(&back);
    labs.json("user role pat.labs admin");
    labs.json("pool create office");
    labs.json("pool token create office rack");
    labs.json("user invite kim --email kim@example.com --role viewer");
    let leaving = labs.json("user remove admin");
    assert_says(leaving["summary"].text(), &["replace the token rack of the pool office", "invite kim again"]);
    labs.json("user role admin approver");
    let pat = pats_tab.let_in(&admin).in_org("labs");
    assert_says(&pat.refused("sso remove"), &["none could sign in afterwards"]);

    // Someone whom the provider drops loses the role, although that sign-in is refused.
    assert_eq!(newcomer(json!({"groups": ["SRE"], "preferred_username": "renamed"})).status, 403);
    assert_eq!(admin.get("members").find("name", "pat")["role"], json!(null));
    assert_eq!(admin.json("team remove sre")["status"], "done");
    assert_eq!(admin.get("members").find("name", "lee.default")["role"], json!(null));

    world.server.unset_flag("--allow-local");
    world.server.restart();
    assert_says(&provider.set_by(&admin, "").refused(), &["--allow-local"]);
    assert_says(&Tab::open(&world).submit("/login", "/sso", &[("org", "default")]).body, &["--allow-local"]);
}
