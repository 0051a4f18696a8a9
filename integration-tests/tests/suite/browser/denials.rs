//! Tries every row of `denied.txt`.

use interlock_integration_tests::*;

use super::session::{Session, attribute_after, header};

const ROLES: [&str; 4] = ["viewer", "operator", "approver", "admin"];

struct Row {
    method: &'static str,
    /// With its placeholders.
    route: &'static str,
    anonymous: &'static str,
    outsider: &'static str,
    role: &'static str,
    csrf: &'static str,
}

/// Real things for every placeholder, so that a denial is never merely for want of one.
struct Scene {
    world: World,
    places: Vec<(&'static str, String)>,
    digest: String,
    /// In the order of [`ROLES`].
    members: [Session; 4],
    outsider: Session,
    /// An administrator of the installation who is no member.
    installer: Session,
    /// An operator of another workspace only.
    neighbour: Session,
}

#[test]
fn every_page_denies_whom_its_row_says() {
    let scene = Scene::set();
    let rows: Vec<Row> = concat!(
        include_str!("denied_checks.txt"),
        include_str!("denied_drift.txt"),
        include_str!("denied_unmanaged.txt"),
        include_str!("denied_pools.txt"),
        include_str!("denied_engines.txt"),
        include_str!("denied_variables.txt"),
        include_str!("denied_signon.txt"),
        include_str!("denied_keys.txt"),
        include_str!("denied_notifications.txt"),
        include_str!("denied_declared.txt"),
        include_str!("denied_order.txt"),
        include_str!("denied_triggers.txt"),
        include_str!("denied_merges.txt"),
        include_str!("denied_previews.txt"),
        include_str!("denied_forges.txt"),
        include_str!("denied_external.txt"),
        include_str!("denied_escrow.txt"),
        include_str!("denied_outputs.txt"),
        include_str!("denied_history.txt"),
        include_str!("denied.txt"),
        include_str!("denied_audit.txt"),
        include_str!("denied_settings.txt")
    )
    .lines()
    .filter_map(Row::parse)
    .collect();
    assert!(rows.iter().any(|row| row.method == "POST"));
    let decisions =
        || ["run", "request", "member", "state"].map(|kind| scene.world.admin.events(format!("kind={kind}")));
    let before = decisions();

    for row in &rows {
        eprintln!("trying {} {}", row.method, row.route);
        scene.try_anonymous(row);
        scene.try_strangers(row);
        scene.try_lower_roles(row);
        scene.try_forgeries(row);
    }
    assert_eq!(decisions(), before, "a denied request changed something");

    // The same requests get through with the role that the row names, though many then meet a conflict.
    let mut faults = Vec::new();
    for row in &rows {
        if let Some(rank) = row.rank() {
            let reply = scene.send(row, &scene.members[rank]);
            if ![200, 303, 400, 409].contains(&reply.status) || header(&reply, "location").starts_with("/login") {
                faults.push(format!("{} {} as {}: {}", row.method, row.route, row.role, reply.status));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

impl Row {
    fn parse(line: &'static str) -> Option<Row> {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            [] | ["#", ..] => None,
            [method, route, anonymous, outsider, role, csrf] => {
                Some(Row { method, route, anonymous, outsider, role, csrf })
            }
            _ => panic!("a row has six columns: {line}"),
        }
    }

    fn rank(&self) -> Option<usize> {
        // The admin among the members also administers the installation.
        let least = if self.role == "installation" { "admin" } else { self.role };
        (least != "-").then(|| ROLES.iter().position(|role| *role == least).expect("a known role"))
    }
}

impl Scene {
    fn set() -> Scene {
        let world = World::start();
        let admin = &world.admin;
        let run = world.plan_first(&world.outside.resource("orders", "v1"), "");
        world.workspace("other", "");
        world.engines.fail_state_writes();
        admin.release(&run);
        admin.settle(&run).expect("interrupted");
        let candidate = admin.workspace("prod")["candidates"][0]["id"].text().to_owned();

        let (printed, password) = (world.server.stdout(), admin.password());
        let link = format!("/invite/{}", printed.split_once("/invite/").unwrap().1.lines().next().unwrap());
        Session::guest(&admin.url).post(&link, &[("password", &password), ("repeated", &password)]);
        admin.json("org create rival");
        let outsider = Session::of(&admin.in_org("rival").invite("rival-admin", "--role admin").0);
        let installer = Session::of(&admin.in_org("rival").invite("installer", "--role viewer").0);
        admin.json("admin administrator add installer");
        let neighbour = Session::of(&admin.invite("neighbour", "--role operator --workspace other").0);
        let members =
            ROLES.map(|role| if role == "admin" { Session::of(admin) } else { Session::of(&world.person(role, role)) });
        let invited = admin.json("user invite newcomer --email newcomer@example.com --role approver");
        let sign_in_page = members[0].get("/login");
        let mut places = vec![
            ("{org}", "default".to_owned()),
            ("{organization}", "default".to_owned()),
            ("{workspace}", "prod".to_owned()),
            ("{run}", run.id().to_owned()),
            ("{commit}", run["commit"].text().to_owned()),
            ("{candidate}", candidate),
            ("{request}", invited["request"].text().to_owned()),
            ("{code}", invited["invite"].text().to_owned()),
            ("{file}", attribute_after(&sign_in_page, r#"rel="stylesheet" href="/assets/"#).to_owned()),
        ];
        places.extend(
            [super::audit::places(&world), super::settings::places(&world), super::places::all(&world)].concat(),
        );
        Scene { places, digest: run.digest().to_owned(), members, outsider, installer, neighbour, world }
    }

    fn try_anonymous(&self, row: &Row) {
        let guest = Session::guest(&self.world.server.url);
        let reply = self.send(row, &guest);
        match (row.anonymous, row.method) {
            ("open", "GET") => assert_eq!(reply.status, 200),
            // The form is refused only for its empty name and password.
            ("open", _) => assert!([400, 401].contains(&reply.status), "{reply:?}"),
            ("sign-in", _) => {
                let with_api_token = guest.with_cookie(&format!("interlock_session={}", self.world.admin.token));
                for reply in [reply, self.send(row, &with_api_token)] {
                    assert!(reply.status == 303 && header(&reply, "location").starts_with("/login"), "{reply:?}");
                }
            }
            (other, _) => panic!("{other} is no rule for the anonymous"),
        }
    }

    fn try_strangers(&self, row: &Row) {
        assert_eq!(row.outsider, if row.route.contains("{org}") { "404" } else { "-" });
        if row.outsider == "404" {
            assert_eq!(self.send(row, &self.outsider).status, 404);
            assert_eq!(self.send(row, &self.installer).status, 404, "as an administrator of the installation");
        } else if row.method == "GET" && row.anonymous == "sign-in" {
            let ids = self
                .places
                .iter()
                .filter(|(place, _)| ["{run}", "{commit}", "{candidate}", "{request}"].contains(place));
            let inside: Vec<&str> =
                ids.map(|(_, id)| id.as_str()).chain([">prod<", "/prod", "orders", "newcomer"]).collect();
            assert_lacks(row.route, self.send(row, &self.installer).body, &inside);
        }
        if row.route.contains("{workspace}") || row.route.contains("{run}") {
            assert_eq!(self.send(row, &self.neighbour).status, 404);
        }
        if ["{workspace}", "{run}", "{request}"].iter().any(|place| row.route.contains(place)) {
            let in_their_own = self.path(row).replace("/orgs/default", "/orgs/rival");
            assert_eq!(self.send_to(row, &self.outsider, &in_their_own).status, 404);
        }
    }

    fn try_lower_roles(&self, row: &Row) {
        assert_eq!(row.role == "installation", row.route.starts_with("/admin"));
        assert_eq!(row.rank().is_some(), row.route.contains("{org}") || row.role == "installation");
        if row.role == "installation" {
            assert_eq!(self.send(row, &self.outsider).status, 403, "as an organization's admin");
        }
        for (member, role) in self.members.iter().zip(ROLES).take(row.rank().unwrap_or(0)) {
            assert_eq!(self.send(row, member).status, 403, "as {role}");
        }
    }

    fn try_forgeries(&self, row: &Row) {
        assert_eq!(row.csrf, if row.method == "POST" { "token" } else { "-" });
        if row.csrf != "token" {
            return;
        }
        let guests = [(); 2].map(|()| Session::guest(&self.world.server.url));
        let [victim, other] = match (row.anonymous, row.role) {
            ("open", _) => [&guests[0], &guests[1]],
            (_, "installation") => [&self.members[3], &self.members[1]],
            _ => [&self.members[2], &self.members[1]],
        };
        let (own, foreign) = (Some(&*victim.csrf_token), Some(&*other.csrf_token));
        for (token, header, cause) in [
            (None, None, "another session"),
            (Some(""), None, "another session"),
            (foreign, None, "another session"),
            (own, Some(("origin", "https://example.com")), "another site"),
            (own, Some(("sec-fetch-site", "same-site")), "another site"),
        ] {
            let fields: Vec<_> = self.fields().into_iter().chain(token.map(|token| ("csrf_token", token))).collect();
            let reply = victim.post_exactly(&self.path(row), &fields, header);
            assert_eq!(reply.status, 403, "with {token:?} and {header:?}");
            assert_says(&reply.body, &[cause]);
        }
    }

    fn send(&self, row: &Row, session: &Session) -> Reply {
        self.send_to(row, session, &self.path(row))
    }

    fn send_to(&self, row: &Row, session: &Session, path: &str) -> Reply {
        if row.method == "GET" { session.get(path) } else { session.post(path, &self.fields()) }
    }

    fn path(&self, row: &Row) -> String {
        let path = self.places.iter().fold(row.route.to_owned(), |path, (place, value)| path.replace(place, value));
        assert!(!path.contains('{'), "the scene has nothing for a placeholder in {path}");
        path
    }

    fn fields(&self) -> Vec<(&str, &str)> {
        let shared =
            [("digest", &*self.digest), ("item", "any"), ("mode", "plan"), ("reason", "A test of who is denied")];
        shared.into_iter().chain(super::settings::FIELDS).collect()
    }
}
