//! What a sign-in must be to sign a stateful line, and what a removal does to signatures.

use interlock_integration_tests::*;
use serde_json::json;

use super::provider::{Provider, Signature};
use super::tab::{Tab, onward};
use super::{age_sign_ins, confirm};

const REASON: &str = "Snapshot <42> & \"its\" copy";

#[test]
fn p4_a_stateful_line_takes_a_fresh_sign_in_and_a_removal_voids_its_signature() {
    let (world, provider) = (World::start(), Provider::start());
    let admin = &world.admin;
    world.deploy(&world.outside.resource("orders", "v1"), "--stateful *orders");
    provider.set_by(admin, "").json();
    admin.json("team set sre --group sre --role approver");
    let ann = world.person("ann", "approver");
    admin.json("org create labs");
    admin.in_org("labs").invite("ann", "--role viewer");
    assert_says(&admin.refused("sso fresh 1s"), &["5m to 12h"]);
    assert_eq!(admin.json("sso fresh 10m")["status"], "done");
    let relaxing = admin.json("sso fresh off");
    let first = world.merge(&world.outside.resource("orders", "v2"));

    // In the terminal, and by confirming an earlier signature.
    age_sign_ins(&world);
    assert_says(&ann.sign_off(&first).refused(), &["last 10m", "interlock login --again"]);
    ann.cli("login --again --password-stdin").stdin("not her password").refused();
    ann.cli("login --again --password-stdin").stdin(ann.password()).json();
    ann.sign_off(&first).json();
    let run = admin.plan("prod");
    let (mut anns_tab, mut pats_tab) = (Tab::of(&world, &ann), Tab::open(&world));
    let back = provider.authorize(&pats_tab.begin_sso("default"));
    pats_tab.get(&back);
    age_sign_ins(&world);
    let reconfirm = json!({"digest": run.digest(), "from": first.id()});
    let refused = ann.call("POST", &format!("runs/{}/reconfirm", run.id()), Some(&reconfirm));
    assert_eq!(refused.expect(403)["code"], "stale_sign_in");

    // On the page, through the provider.
    let page = format!("/orgs/default/runs/{}", run.id());
    let form = [
        ("digest", run.digest()),
        ("item", run.pending()[0]),
        ("confirm", "terraform_data.orders"),
        ("reason", REASON),
    ];
    let sign = |tab: &mut Tab| tab.submit(&page, &format!("{page}/sign-off"), &form);
    let signatures = || admin.show(&run)["items"][0]["signatures"].clone();
    let mut sign_after = |claims| {
        provider.will_say(claims, Signature::Right);
        let held = sign(&mut pats_tab);
        let there = onward(&pats_tab.send_on(&held, &[]));
        assert_says(&there, &["max_age=0", "prompt=login"]);
        let back = pats_tab.get(&provider.authorize(&there));
        if back.status == 200 { pats_tab.send_on(&back, &[]) } else { back }
    };
    assert_says(&sign_after(json!({"sub": "2", "preferred_username": "kim"})).body, &["signed in there as kim"]);
    assert_says(&sign_after(json!({"auth_time": 1_000_000})).body, &["asks for a fresh sign-in"]);
    assert_says(&sign_after(json!({"auth_time": null})).body, &["does not say when it last asked you"]);
    assert_eq!(signatures(), json!([]));
    confirm(&ann, &provider.set_by(admin, "--assume-fresh").json());
    assert_eq!(sign(&mut pats_tab).status, 303);
    admin.json("user remove pat");
    assert_eq!((signatures(), admin.show(&run).pending().len()), (json!([]), 1));

    // On the page, with a password.
    let held = sign(&mut anns_tab);
    assert_eq!(held.status, 403);
    let held = anns_tab.send_on(&held, &[("password", "not her password")]);
    assert_eq!(anns_tab.send_on(&held, &[("password", &ann.password())]).status, 303);
    assert_eq!(signatures().each("reason"), [REASON]);
    assert_eq!(admin.events("kind=run.signed")[0]["details"]["signed_in"]["by"], "password");

    // Neither her signature nor her token comes back with her.
    let bo = world.person_confirmed_by(&ann, "bo", "approver");
    let freeze = admin.json("freeze set prod --for 1h --reason Wait");
    admin.approval(&run).json();
    admin.json("user remove ann");
    assert_eq!(admin.show(&run).expect("awaiting_approval").pending().len(), 1);
    assert_eq!(admin.events("kind=run.signature_voided")[0]["details"]["signed_by"], "ann");
    assert_eq!(admin.count_events(&run, "run.approval_withdrawn"), 1);
    let ann_again = world.person_confirmed_by(&bo, "ann", "approver");
    assert_says(&ann.refused("workspace list"), &["when you were removed"]);
    ann.in_org("labs").json("workspace list");
    assert_says(&admin.approval(&run).refused(), &["unsigned"]);
    ann_again.refused(format!("run reconfirm {} --digest {} --from {}", run.id(), run.digest(), first.id()));

    confirm(&bo, &relaxing);
    admin.json(format!("freeze lift {}", freeze["id"].text()));
    admin.apply(&run);
}
