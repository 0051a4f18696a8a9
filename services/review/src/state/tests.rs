//! States that real engines wrote, and files that are none.

use super::*;
use crate::tests::sandbox::Sandbox;

const STATE: &str = r#"{ "lineage": "old",
  "version": 4, "serial":7, "unknown": 1.10,
  "resources": [
    {"mode": "data", "type": "t", "name": "d", "instances": [{"attributes": {"id": "data"}}]},
    {"module": "module.m[0]", "mode": "managed", "type": "t", "name": "n", "instances": [
      {"index_key": 0, "status": "tainted", "attributes": {"id": "i-1", "serial": 123456789012345678901234567890}},
      {"index_key": "0", "deposed": "00ff", "attributes": {"id": "hunter2"},
       "sensitive_attributes": [[{"type": "get_attr", "value": "id"}]]}]}]}"#;

fn parse(text: &str) -> StateFile {
    StateFile::parse(text.as_bytes()).unwrap()
}

#[test]
fn lists_managed_objects() {
    let state = parse(STATE);
    let found: Vec<_> = (state.objects.iter())
        .map(|object| (object.address.as_str(), object.deposed.as_deref(), object.real_id.as_deref(), object.tainted))
        .collect();
    let expected =
        [("module.m[0].t.n[0]", None, Some("i-1"), true), ("module.m[0].t.n[\"0\"]", Some("00ff"), None, false)];
    assert_eq!((state.serial, state.lineage.as_str(), found), (7, "old", expected.to_vec()));
    assert_eq!(StateHead::parse(STATE.as_bytes()), Ok(StateHead { serial: 7, lineage: "old".to_owned(), objects: 2 }));
}

#[test]
fn a_fingerprint_follows_values_and_not_formatting() {
    let fingerprint = |attributes| {
        let written = r#"{"id": "i-1", "serial": 123456789012345678901234567890}"#;
        parse(&STATE.replace(written, attributes)).objects[0].fingerprint
    };
    let original = parse(STATE).objects[0].fingerprint;
    assert_eq!(fingerprint("{\"serial\":123456789012345678901234567890,\r\n\"id\":\"i\\u002d1\"}"), original);
    assert_ne!(fingerprint(r#"{"id": "i-1", "serial": 123456789012345678901234567891}"#), original);
    assert_ne!(fingerprint(r#"{"a": ["b", "c"]}"#), fingerprint(r#"{"a": ["bc"]}"#));
}

#[test]
fn reads_a_state_as_powershell_saves_it() {
    let utf16: Vec<u8> = format!("\u{feff}{STATE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(decode(&utf16).unwrap(), STATE.as_bytes());
    assert_eq!(StateFile::parse(&utf16).unwrap(), parse(STATE));
    assert_eq!(decode(&utf16[..101]), Err(StateError::NotAState(Document::CutOff)));
}

#[test]
fn says_what_a_file_is_instead_and_what_to_do() {
    let plan = include_str!("../../tests/scenarios/tainted/plan.json");
    for (text, what, next_step) in [
        ("", "is empty", "state pull"),
        (&STATE[..90], "cut off", "state pull"),
        (plan, "is a plan", "state pull"),
        (r#"{"format_version": "1.0", "values": {}}"#, "`show -json` output", "state pull"),
        (r#"{"serial": 1, "lineage": "x", "encrypted_data": "AA=="}"#, "encrypted by OpenTofu", "unencrypted"),
        (r#"{"version": 3, "serial": 1, "modules": []}"#, "unknown version 3", "apply once"),
        (r#"{"version": 4, "serial": 1, "resources": "hunter2"}"#, "`resources`", "state pull"),
    ] {
        let message = StateFile::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(what) && message.contains(next_step) && !message.contains("hunter2"), "{message}");
        assert_eq!(StateHead::parse(text.as_bytes()).unwrap_err().to_string(), message);
        assert!(renumbered(text.as_bytes(), 1, "x").is_err());
    }
}

#[test]
fn renumbering_keeps_every_other_byte() {
    let expected = STATE.replace("\"old\"", "\"new\"").replace(":7", ":1000");
    assert_eq!(renumbered(STATE.as_bytes(), 1000, "new").unwrap(), expected.as_bytes());
    let without_lineage = STATE.replace("\"lineage\": \"old\",", "");
    assert_eq!(parse(&without_lineage).lineage, "");
    assert_eq!(StateFile::parse(&renumbered(without_lineage.as_bytes(), 7, "old").unwrap()).unwrap(), parse(STATE));
}

#[test]
fn both_engines_build_on_an_empty_state_and_write_addresses_as_they_are_read() {
    let main = r#"
        resource "terraform_data" "odd" {
          for_each = toset(["", "a\"b\\c\n\t\r'", "$${x}%%{y}$ %", "\u200b\u00a0é東😀\u0001\u007f\U000E0001\ue000", "\u0301x\u0301"])
        }
        module "m" {
          source   = "./m"
          for_each = toset(["a.b\"]"])
        }"#;
    for mut sandbox in Sandbox::for_each_engine() {
        sandbox.write("m/main.tf", "resource \"terraform_data\" \"x\" { count = 1 }");
        sandbox.set_state(&empty("5d0c6e1a-0000-4000-8000-000000000001"));
        let planned: Vec<_> = sandbox.plan(main, &[]).review.lines.into_iter().map(|line| line.address).collect();
        sandbox.apply();
        let state = StateFile::parse(&sandbox.state()).unwrap();
        let mut stored: Vec<_> = state.objects.into_iter().map(|object| object.address).collect();
        stored.sort();
        assert_eq!((stored.len(), state.lineage.as_str()), (6, "5d0c6e1a-0000-4000-8000-000000000001"));
        assert_eq!(stored, planned);

        sandbox.set_state(&renumbered(&sandbox.state(), 40, "other").unwrap());
        assert_eq!(sandbox.plan(main, &[]).review.verdict, crate::Verdict::NoChanges);
    }
}

#[test]
fn the_backends_record_and_an_unknown_mode_are_refused_by_name() {
    let record = br#"{"version": 3, "serial": 1, "lineage": "l", "backend": {"type": "s3"}, "modules": []}"#;
    assert_eq!(StateFile::parse(record), Err(StateError::BackendRecord));
    let odd =
        br#"{"version": 4, "serial": 1, "lineage": "l", "resources": [{"mode": "manged", "type": "a", "name": "b"}]}"#;
    assert_eq!(StateFile::parse(odd), Err(StateError::Malformed("mode")));
}
