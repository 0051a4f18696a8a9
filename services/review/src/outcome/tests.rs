//! Applies of both real engines, also with their events or their last state withheld.

use super::*;
use crate::tests::sandbox::Sandbox;

const FAILS: &str = "provisioner \"local-exec\" { command = \"exit 1\" }";
const DESTROY_FAILS: &str = "provisioner \"local-exec\" {\nwhen = destroy\ncommand = \"exit 1\"\n}";
const CREATE_FIRST: &str = "lifecycle { create_before_destroy = true }";

#[derive(Clone)]
struct Applied {
    lines: Vec<Line>,
    events: Vec<ApplyEvent>,
    before: StateFile,
    after: StateFile,
}

impl Applied {
    fn of(sandbox: &mut Sandbox, main: &[String]) -> Applied {
        let before = StateFile::parse(&sandbox.state()).unwrap();
        let lines = sandbox.plan(&main.concat(), &[]).review.lines;
        let events = sandbox.apply();
        Applied { lines, events, before, after: StateFile::parse(&sandbox.state()).unwrap() }
    }

    fn without_events(&self) -> Applied {
        Applied { events: vec![], ..self.clone() }
    }

    fn without_a_write(&self) -> Applied {
        Applied { after: self.before.clone(), ..self.clone() }
    }

    fn outcomes(&self, state_is_final: bool) -> Vec<LineOutcome> {
        reconcile(&self.lines, &self.events, &self.before, &self.after, state_is_final)
    }

    /// Each line as `name progress effect…`.
    fn told(&self, state_is_final: bool) -> Vec<String> {
        let tell = |outcome: &LineOutcome| {
            let effects: String = outcome.effects.iter().map(|effect| format!(" {}", effect.kind)).collect();
            format!("{} {}{effects}", outcome.address.replace("terraform_data.", ""), outcome.progress)
        };
        self.outcomes(state_is_final).iter().map(tell).collect()
    }
}

fn data(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n{body}\n}}\n")
}

fn real_id(state: &StateFile, name: &str) -> Option<String> {
    let address = format!("terraform_data.{name}");
    state.objects.iter().find(|object| object.address == address && object.deposed.is_none()).unwrap().real_id.clone()
}

fn every_action(sandbox: &mut Sandbox) -> Applied {
    sandbox.set_up(&["b", "c", "d", "e", "f", "old_g", "old_i"].map(|name| data(name, "")).concat());
    let moved = |name| format!("moved {{\nfrom = terraform_data.old_{name}\nto = terraform_data.{name}\n}}\n");
    let main = [
        data("a", ""),
        data("b", "input = 1"),
        data("c", "triggers_replace = 1"),
        data("d", &format!("triggers_replace = 1\n{CREATE_FIRST}")),
        "removed {\nfrom = terraform_data.f\nlifecycle { destroy = false }\n}\n".to_owned(),
        data("g", "") + &moved("g"),
        data("h", "") + "import {\nto = terraform_data.h\nid = \"found\"\n}\n",
        data("i", "triggers_replace = 1") + &moved("i"),
    ];
    Applied::of(sandbox, &main)
}

#[test]
fn p7_every_action_with_whole_and_with_partial_evidence() {
    let done = [
        "a done created",
        "b done updated",
        "c done destroyed created",
        "d done created destroyed",
        "e done destroyed",
        "f done forgotten",
        "g done moved",
        "h done imported",
        "i done destroyed created",
    ];
    let except = |names: &str, progress: &str| {
        done.map(|told| if names.contains(&told[..1]) { format!("{} {progress}", &told[..1]) } else { told.to_owned() })
    };
    for mut sandbox in Sandbox::for_each_engine() {
        let applied = every_action(&mut sandbox);
        assert_eq!(applied.told(true), done);
        assert_eq!(applied.without_events().told(true), except("b", "unknown"));
        assert_eq!(applied.without_a_write().told(false), except("fgh", "unknown"));
        let nothing = applied.without_events().without_a_write();
        assert_eq!(nothing.told(true), except("abcdefghi", "not_started"));
        assert_eq!(nothing.told(false), except("abcdefghi", "unknown"));
        assert_eq!(applied.without_a_write().told(true)[4], "e unknown", "the final state contradicts the event");

        let ids = [real_id(&applied.before, "c"), real_id(&applied.after, "c")];
        for outcomes in [applied.outcomes(true), applied.without_a_write().outcomes(false)] {
            assert_eq!(outcomes[2].effects.iter().map(|effect| effect.real_id.clone()).collect::<Vec<_>>(), ids);
        }
    }
}

#[test]
fn p7_an_apply_that_fails_halfway() {
    for mut sandbox in Sandbox::for_each_engine() {
        sandbox.set_up(&[data("a", ""), data("b", DESTROY_FAILS), data("c", "")].concat());
        let main = [
            data("a", &format!("triggers_replace = 1\n{FAILS}")),
            data("b", &format!("triggers_replace = 1\n{DESTROY_FAILS}")),
            data("c", "triggers_replace = terraform_data.a.id"),
            data("d", "input = terraform_data.a.id"),
        ];
        let applied = Applied::of(&mut sandbox, &main);
        assert_eq!(
            applied.told(true),
            ["a failed destroyed created", "b failed", "c failed destroyed", "d not_started"]
        );
        let from_state = ["a failed destroyed created", "b not_started", "c failed destroyed", "d not_started"];
        assert_eq!(applied.without_events().told(true), from_state);
        let lagging = ["a failed destroyed", "b failed", "c unknown destroyed", "d unknown"];
        assert_eq!(applied.without_a_write().told(false), lagging);
    }
}

#[test]
fn p7_a_deposed_object_is_told_from_the_one_that_took_its_place() {
    for mut sandbox in Sandbox::for_each_engine() {
        sandbox.set_up(&data("a", ""));
        let first = Applied::of(&mut sandbox, &[data("a", &format!("triggers_replace = 1\n{CREATE_FIRST}\n{FAILS}"))]);
        assert_eq!(first.told(true), ["a failed created"]);

        let second = Applied::of(&mut sandbox, &[data("a", &format!("triggers_replace = 2\n{CREATE_FIRST}"))]);
        assert_eq!(second.told(true), ["a done created destroyed", "a done destroyed"]);
        assert_eq!(second.without_a_write().told(false), second.told(true));
        let outcomes = second.outcomes(true);
        assert_eq!(outcomes[0].effects[1].real_id, real_id(&first.after, "a"));
        assert_eq!(outcomes[1].effects[0].real_id, real_id(&first.before, "a"));

        // Two deletes overlap, and the runner vanishes after one has ended: it could be either.
        let delete =
            |stage, real_id| ApplyEvent { address: "terraform_data.a".into(), stage, action: "delete".into(), real_id };
        let started = |state| delete(Stage::Started, real_id(state, "a"));
        let events = vec![started(&first.before), started(&first.after), delete(Stage::Completed, None)];
        assert_eq!(Applied { events, ..second.without_a_write() }.told(false), ["a unknown", "a unknown"]);
        let events = vec![started(&first.before), delete(Stage::Completed, None)];
        assert_eq!(Applied { events, ..second.without_a_write() }.told(false), ["a unknown", "a done destroyed"]);
    }
}

#[test]
fn an_object_that_keeps_its_identifier_needs_the_events() {
    let mut applied = every_action(&mut Sandbox::for_each_engine().next().unwrap());
    applied.lines.retain(|line| line.address == "terraform_data.c");
    for object in applied.before.objects.iter_mut().chain(&mut applied.after.objects) {
        object.real_id = Some("a-name".to_owned());
    }
    assert_eq!(applied.told(true), ["c done destroyed created"]);
    assert_eq!(applied.without_events().told(true), ["c unknown"], "a refresh changes attributes too");
}

#[test]
fn a_line_with_a_masked_key_finds_its_object() {
    for mut sandbox in Sandbox::for_each_engine() {
        let source = data("source", "input = sensitive([\"first-secret\", \"second-secret\"])");
        sandbox.set_up(&(data("a", "for_each = toset([\"first-secret\", \"second-secret\"])") + &source));
        let applied = Applied::of(&mut sandbox, &[source]);
        assert_eq!(applied.without_events().told(true), [r#"a["(sensitive)"] done destroyed"#; 2]);
        assert_eq!(applied.outcomes(true)[1].effects[0].real_id, real_id(&applied.before, "a[\"second-secret\"]"));
    }
}
