//! A long audit log, written straight into the database in the form that the server gives it.
//!
//! Each run has 20 events. Of a million, 100,000 are destructions, each of an object with an identifier of its own.

use std::fmt::Write;

use interlock_integration_tests::*;
use sha2::{Digest, Sha256};

const WORKSPACES: usize = 500;
const EVENTS_PER_RUN: usize = 20;
const RUNS_PER_INSERT: usize = 1000;
const TYPES: [&str; 5] =
    ["aws_instance", "aws_iam_role", "aws_route53_record", "aws_security_group", "aws_ecs_service"];
const COLUMNS: &str =
    "org_id, seq, kind, actor, workspace_id, workspace, run, address, resource_type, real_id, hash, body";

#[derive(Default, Clone, Copy)]
struct Event<'a> {
    kind: &'a str,
    actor: &'a str,
    address: Option<&'a str>,
    resource_type: Option<&'a str>,
    real_id: Option<&'a str>,
    /// In canonical form, without the braces.
    details: &'a str,
}

struct Chain {
    seq: u64,
    head: String,
    rows: String,
}

/// Adds about `events` events behind `newest`. The server must be stopped. Returns the number of the last.
pub fn fill(server: &Server, newest: &serde_json::Value, events: usize) -> u64 {
    let seq = newest["seq"].as_u64().expect("an event's number");
    let (mut chain, runs) =
        (Chain { seq, head: newest["hash"].text().to_owned(), rows: String::new() }, events / EVENTS_PER_RUN);
    for number in 0..runs {
        add_run(&mut chain, number, runs);
        if (number + 1) % RUNS_PER_INSERT == 0 || number + 1 == runs {
            let rows = std::mem::take(&mut chain.rows);
            let insert = format!(
                "PRAGMA synchronous = OFF; PRAGMA cache_size = -200000; \
                 INSERT INTO audit_events ({COLUMNS}) SELECT orgs.id, given.* FROM (VALUES {}) AS given CROSS JOIN orgs \
                 WHERE orgs.name = 'default'",
                rows.trim_end_matches(',')
            );
            server.tamper(&insert).expect("insert events");
        }
    }
    chain.seq
}

/// The runs are spread over the years 2040 to 2049. Only the first few touch anything named `orders`, so a search for
/// that goes through the whole log.
fn add_run(chain: &mut Chain, number: usize, runs: usize) {
    let (hash, month) = (hex::encode(Sha256::digest(number.to_le_bytes())), number * 120 / runs);
    let at = format!("{}-{:02}-01T12:00:00Z", 2040 + month / 12, 1 + month % 12);
    let (run, workspace, commit) = (format!("run-{hash:.16}"), format!("service-{}", number % WORKSPACES), &hash[..40]);
    let (author, signer) = (format!("author-{}@example.com", number % 200), format!("approver-{}", number % 20));
    let mut add = |event: Event<'_>| chain.add(&at, &workspace, &run, event);
    let step = format!(r#""commit":"{commit}","digest":"{hash}""#);
    let system = Event { actor: "system:runner", details: &step, ..Event::default() };

    ["run.queued", "run.planned"].into_iter().for_each(|kind| add(Event { kind, ..system }));
    let address = |line: usize| match (number, line) {
        (..10, 0) => "module.shop.aws_db_instance.orders".to_owned(),
        _ => format!("module.part_{}.{}.item_{}", number % 7, TYPES[line % TYPES.len()], (number / 7 + line) % 97),
    };
    let weakens = number.is_multiple_of(25);
    if weakens {
        let details =
            format!(r#""author":"{author}","commit":"{commit}","override":"prevent_destroy_removed","weakens":true"#);
        add(Event { kind: "guard.changed", address: Some(&address(0)), details: &details, ..system });
    }
    let basis = if number.is_multiple_of(100) { "acted_alone" } else { "second_person" };
    let signed = format!(r#""basis":"{basis}",{step},"item_kind":"replace""#);
    for line in 0..2 {
        add(Event { kind: "run.signed", actor: &signer, address: Some(&address(line)), details: &signed, ..system });
    }
    add(Event { kind: "run.approved", actor: &signer, ..system });
    add(Event { kind: "run.apply_started", ..system });
    for line in 0..13 - usize::from(weakens) {
        let (kind, action) = match line {
            ..2 => ("resource.destroyed", "replace"),
            2..6 => ("resource.created", "create"),
            _ => ("resource.updated", "update"),
        };
        let id = format!("i-{:.17}", &hash[line..]);
        let details = format!(
            r#""action":"{action}","approved_by":"{signer}","arn":"arn:aws:ec2:eu-west-1:123456789012:instance/{id}","author":"{author}","authors":["{author}"],{step},"reason":"Checked against the change ticket","signed_by":["{signer}"],"subject":"Roll out release {number}""#
        );
        let object = Event { resource_type: Some(TYPES[line % TYPES.len()]), real_id: Some(&id), ..system };
        add(Event { kind, address: Some(&address(line)), details: &details, ..object });
    }
    add(Event { kind: "run.applied", ..system });
}

impl Chain {
    fn add(&mut self, at: &str, workspace: &str, run: &str, event: Event<'_>) {
        let Event { kind, actor, details, .. } = event;
        let quoted = |quote: char| {
            [event.address, event.resource_type, event.real_id]
                .map(|text| text.map_or_else(|| "null".to_owned(), |text| format!("{quote}{text}{quote}")))
        };
        let (seq, prev, [address, resource_type, real_id]) = (self.seq + 1, &self.head, quoted('"'));
        let fields = format!(
            r#""actor":"{actor}","address":{address},"at":"{at}","details":{{{details}}},"format_version":1,"kind":"{kind}","org":"default","prev":"{prev}","real_id":{real_id},"run":"{run}","seq":{seq},"type":{resource_type},"workspace":"{workspace}""#
        );
        let (hash, columns) = (hex::encode(Sha256::digest(format!("{{{fields}}}"))), quoted('\'').join(","));
        write!(
            self.rows,
            r#"({seq},'{kind}','{actor}','ws-{workspace}','{workspace}','{run}',{columns},'{hash}','{{{fields},"hash":"{hash}"}}'),"#
        )
        .expect("write to a string");
        (self.seq, self.head) = (seq, hash);
    }
}
