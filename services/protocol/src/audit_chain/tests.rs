use super::*;

const PEOPLE: [&str; 3] = ["ann", "bo", "cy"];

fn key() -> SigningKey {
    SigningKey::from_bytes(&[7; 32])
}

/// One event for each actor, an interim checkpoint behind the first, and the seal.
fn export(signer: &SigningKey, actors: &[&str]) -> Vec<String> {
    let (mut lines, mut head) = (Vec::new(), GENESIS.to_owned());
    for (actor, seq) in actors.iter().zip(1..) {
        let event = serde_json::json!({
            "format_version": 1, "org": "acme", "seq": seq, "at": "2030-01-01T00:00:00Z", "kind": "run.signed",
            "actor": actor, "details": {"reason": "größe \"x\" \\ 🦀\n"}, "prev": head, "hash": "",
        });
        let event = seal(serde_json::from_value(event).unwrap()).unwrap();
        lines.push(serde_json::to_string(&event).unwrap());
        head = event.hash;
        let checkpoint = Checkpoint::interim("acme", seq, &head, DateTime::UNIX_EPOCH);
        let due = [(seq == 1).then(|| checkpoint.clone()), (seq == actors.len() as i64).then(|| checkpoint.sealing(1))];
        lines.extend(due.into_iter().flatten().map(|due| serde_json::to_string(&due.signed(signer).unwrap()).unwrap()));
    }
    lines
}

fn verifier() -> Verifier {
    Verifier::new(&public_key(&key())).unwrap()
}

fn check(change: impl FnOnce(&mut Vec<String>)) -> Result<i64, VerifyError> {
    let mut lines = export(&key(), &PEOPLE);
    change(&mut lines);
    verifier().verify(lines.join("\n").as_bytes(), |_| ()).map(|checkpoint| checkpoint.seq)
}

#[test]
fn an_export_verifies_however_it_was_saved() {
    let lines = export(&key(), &PEOPLE);
    let values: Vec<Value> = lines.iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    let texts = [
        lines.join("\n"),
        format!("\u{feff}\r\n{}\r\n\r\n", lines.join("\r\n")),
        values.iter().map(|value| format!("{value:#}\n")).collect(),
        serde_json::to_string_pretty(&values).unwrap(),
        format!("\u{feff}{}", Value::from_iter(values.iter().rev().cloned())),
    ];
    for text in texts {
        let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
        for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            let mut actors = Vec::new();
            verifier().verify(&bytes[..], |event| actors.push(event.actor.clone())).unwrap();
            assert_eq!(actors, PEOPLE);
        }
    }
}

#[test]
fn p6_every_kind_of_tampering_is_named() {
    use VerifyError::*;
    let edit = |lines: &mut Vec<String>| lines[2] = lines[2].replace("\"bo\"", "\"ann\"");
    assert!(matches!(check(edit), Err(Edited { seq: 2, line: 3 })));
    assert!(matches!(check(|lines| lines[2].insert_str(1, "\"actor\":\"ann\",")), Err(FieldTwice(3))));
    let rehash = |lines: &mut Vec<String>| lines[2] = export(&key(), &["ann", "ann"]).remove(2);
    assert!(matches!(check(rehash), Err(Rehashed { seq: 2, .. })));
    assert!(matches!(check(|lines| drop(lines.remove(1))), Err(CheckpointCount { sealed: 1, found: 0 })));
    assert!(matches!(check(|lines| drop(lines.remove(2))), Err(Broken { expected: 2, .. })));
    assert!(matches!(check(|lines| drop(lines.remove(3))), Err(Broken { expected: 3, .. })));
    assert!(matches!(check(|lines| lines.swap(2, 3)), Err(Broken { expected: 2, .. })));
    assert!(matches!(check(Vec::clear), Err(Unsealed(0))));
    assert!(matches!(check(|lines| *lines = export(&SigningKey::from_bytes(&[8; 32]), &PEOPLE)), Err(BadSignature(2))));
    let promoted = |lines: &mut Vec<String>| *lines = vec![lines[0].clone(), lines[1].replace("\"interim\":true,", "")];
    assert!(matches!(check(promoted), Err(BadSignature(2))));
}

#[test]
fn p6_an_export_that_is_cut_anywhere_is_refused() {
    let whole = export(&key(), &PEOPLE).join("\n").into_bytes();
    let line_ends = whole.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(at, _)| at);
    for length in (0..whole.len()).step_by(41).chain(line_ends) {
        let refusal = verifier().verify(&whole[..length], |_| ()).unwrap_err().to_string();
        assert!(refusal.contains("cut off"), "{length}: {refusal}");
    }
}

#[test]
fn p6_an_earlier_checkpoint_catches_a_history_that_the_keys_holder_rewrote() {
    let earlier = export(&key(), &PEOPLE);
    let (seal, whole) = (earlier.last().unwrap(), earlier.join("\n"));
    for saved in [seal, &whole, &format!("{{\"events\":[],\"checkpoint\":{seal}}}")] {
        let check = |actors: &[&str]| {
            let mut verifier = verifier();
            assert_eq!(verifier.hold_to(saved.as_bytes()).unwrap().seq, 3);
            verifier.verify(export(&key(), actors).join("\n").as_bytes(), |_| ())
        };
        assert_eq!(check(&["ann", "bo", "cy", "di"]).unwrap().seq, 4);
        assert!(matches!(check(&["ann", "ann", "cy", "di"]), Err(VerifyError::Rewritten(_))));
        assert!(matches!(check(&["ann", "bo"]), Err(VerifyError::Shortened { last: 2, .. })));
    }
    assert!(matches!(verifier().hold_to(earlier[0].as_bytes()), Err(VerifyError::NoCheckpoint)));
    let forged = seal.replace("\"seq\":3", "\"seq\":2");
    let mut verifier = verifier();
    verifier.hold_to(forged.as_bytes()).unwrap();
    assert!(matches!(verifier.verify(whole.as_bytes(), |_| ()), Err(VerifyError::ForeignCheckpoint(_))));
}

#[test]
fn p6_a_checkpoint_from_after_a_rewrite_does_not_hide_one_from_before() {
    let (before, after) = (export(&key(), &PEOPLE), export(&key(), &["ann", "bo", "ann", "di"]));
    let mut seals = [before.last().unwrap().as_str(), after.last().unwrap().as_str()];
    for _ in 0..2 {
        let mut verifier = verifier();
        assert_eq!(verifier.hold_to(seals.join("\n").as_bytes()).unwrap().seq, 4);
        let verdict = verifier.verify(after.join("\n").as_bytes(), |_| ());
        assert!(matches!(verdict, Err(VerifyError::Rewritten(earlier)) if earlier.seq == 3));
        seals.reverse();
    }
}

fn numbered(number: u8) -> SigningKey {
    SigningKey::from_bytes(&[number; 32])
}

/// Each step is an event, which may be a handover between two keys, and the key of the checkpoint behind it.
fn export_with_keys(steps: &[(Option<[u8; 2]>, u8)]) -> Vec<String> {
    let (mut lines, mut head) = (Vec::new(), GENESIS.to_owned());
    for ((handover, signer), seq) in steps.iter().zip(1..) {
        let details = handover.map(|keys| Succession::new("acme", seq, &head, &keys.map(numbered)));
        let event = serde_json::json!({
            "format_version": 1, "org": "acme", "seq": seq, "at": "2030-01-01T00:00:00Z", "actor": "ann",
            "kind": if handover.is_some() { KEY_ROTATED } else { "run.signed" },
            "details": details.map_or(serde_json::json!({}), |details| serde_json::json!(details)), "prev": head, "hash": "",
        });
        let event = seal(serde_json::from_value(event).unwrap()).unwrap();
        lines.push(serde_json::to_string(&event).unwrap());
        head = event.hash;
        let checkpoint = Checkpoint::interim("acme", seq, &head, DateTime::UNIX_EPOCH);
        let checkpoint =
            if seq == steps.len() as i64 { checkpoint.sealing(steps.len() as u64 - 1) } else { checkpoint };
        lines.push(serde_json::to_string(&checkpoint.signed(&numbered(*signer)).unwrap()).unwrap());
    }
    lines
}

fn check_with(key: u8, lines: &[String], earlier: &[String]) -> Result<Checkpoint, VerifyError> {
    let mut verifier = Verifier::new(&public_key(&numbered(key)))?;
    earlier.iter().try_for_each(|line| verifier.hold_to(line.as_bytes()).map(drop))?;
    verifier.verify(lines.join("\n").as_bytes(), |_| ())
}

#[test]
fn p6_any_key_of_an_organization_verifies_its_log_across_rotations() {
    let lines = export_with_keys(&[(None, 1), (Some([1, 2]), 2), (Some([2, 3]), 3), (None, 3)]);
    for key in 1..=3 {
        assert_eq!(check_with(key, &lines, &[lines[1].clone(), lines[7].clone()]).unwrap().seq, 4);
    }
    assert!(matches!(check_with(9, &lines, &[]), Err(VerifyError::ForeignKeys)));
}

#[test]
fn p6_a_rotation_cannot_be_forged_moved_or_undone() {
    use VerifyError::*;
    let check = |key, steps: &[_]| check_with(key, &export_with_keys(steps), &[]);
    assert!(matches!(check(1, &[(None, 1), (Some([8, 9]), 9)]), Err(ForgedRotation { seq: 2, .. })));
    assert!(matches!(check(2, &[(None, 1), (Some([1, 2]), 2), (Some([1, 9]), 9)]), Err(ForgedRotation { seq: 3, .. })));
    assert!(matches!(check(2, &[(None, 9), (Some([1, 2]), 2)]), Err(BadSignature(2))));
    assert!(matches!(check(1, &[(None, 1), (Some([1, 2]), 2), (None, 1)]), Err(BadSignature(6))));
    assert!(matches!(check(2, &[(None, 1), (None, 1)]), Err(BadSignature(2))));

    let rehashed = |line: &str, change: &dyn Fn(&mut AuditEvent)| {
        let mut event: AuditEvent = serde_json::from_str(line).unwrap();
        change(&mut event);
        [serde_json::to_string(&seal(event).unwrap()).unwrap()]
    };
    let own = export_with_keys(&[(Some([9, 8]), 8)]);
    for field in ["old_key", "new_key"] {
        let claimed = rehashed(&own[0], &|event| event.details[field] = public_key(&numbered(1)).into());
        assert!(matches!(check_with(1, &claimed, &[]), Err(ForgedRotation { .. })));
    }
    let real = export_with_keys(&[(None, 1), (Some([1, 2]), 2)]);
    let moved = rehashed(&real[2], &|event| (event.seq, event.prev) = (1, GENESIS.to_owned()));
    assert!(matches!(check_with(2, &moved, &[]), Err(ForgedRotation { .. })));
}
