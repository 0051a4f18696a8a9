//! The installation's pages, and deleting an organization on its own.

use interlock_integration_tests::*;

use super::session::{Session, header};
use crate::escrow::Key;
use crate::installation::deletion::wait_until_deleted;

#[test]
fn an_administrator_runs_the_installation_and_an_admin_deletes_an_organization() {
    let world = World::without_runner();
    let ada = world.person("ada", "admin");
    world.admin.json("admin administrator add ada");
    let session = Session::of(&ada);
    let post = |path: &str, fields: &[(&str, &str)], status: u16| {
        let reply = session.post(path, fields);
        assert_eq!(reply.status, status, "{reply:?}");
        if status == 303 { session.get(header(&reply, "location")).body } else { reply.body }
    };

    // The session, and the token of a form that was opened before, outlast every rotation.
    for kind in ["tokens", "master", "audit", "data"] {
        assert_says(&post("/admin/keys", &[("kind", kind), ("org", "")], 200), &["notice success"]);
    }
    assert_says(&session.get("/admin/keys").body, &["Number 2", "Backups from"]);
    let refused = post("/admin/addresses", &[("form_id", "allow"), ("address", "10.1.2.3/8")], 400);
    assert_says(&refused, &["10.0.0.0/8", "value=\"10.1.2.3/8\""]);
    let listed = post("/admin/addresses", &[("address", "10.0.0.0/8"), ("reason", "<b>Ours")], 303);
    assert!(listed.contains("Remove 10.0.0.0/8") && listed.contains("Ours") && !listed.contains("<b>"));
    assert_says(&post("/admin/addresses/remove", &[("address", "10.0.0.0/8")], 303), &["None yet"]);
    let founded = post("/admin/orgs", &[("name", "acme"), ("admin", "ann"), ("email", "ann@example.com")], 200);
    assert_says(&founded, &["/invite/", "Waits for its admin"]);
    assert_says(&session.get("/admin/audit").body, &["tenant.created", "address.removed", "audit.key_rotated"]);

    ada.json("org create own");
    let (key, page) = (Key::new(&world, "key.txt"), "/orgs/own/settings/delete");
    let secret = key.secret();
    let fields =
        |recipients| [("form_id", "delete-org"), ("recipients", recipients), ("reason", "Done"), ("confirm", "own")];
    let refused = post(page, &fields(&*secret), 400);
    assert_says(&refused, &["private key"]);
    assert_lacks("the form", refused, &[&secret]);
    assert_says(&post(page, &fields(&key.recipient), 303), &["Deleted organizations", "Nobody else could confirm"]);
    let export = &wait_until_deleted(&ada, "own")["export"];
    assert!(session.get("/account/exports/own").body.starts_with("age-encryption.org"));
    assert_eq!(Session::of(&world.person("vi", "viewer")).get("/account/exports/own").status, 404);
    assert_says(&post("/account/exports/own/discard", &[("sha256", "00")], 400), &["not the SHA-256"]);
    assert_says(&post("/account/exports/own/discard", &[("sha256", export["sha256"].text())], 303), &["was discarded"]);

    post("/admin/keys", &[("kind", "tokens"), ("leaked", "on")], 303);
    assert!(header(&session.get("/admin/keys"), "location").starts_with("/login"));
}
