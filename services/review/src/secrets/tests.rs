//! Masking of plain text.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Masker, SENSITIVE, Secrets};

fn masker<T: AsRef<str>>(values: &[T]) -> Masker {
    let mut secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value.as_ref()));
    secrets.masker()
}

#[test]
fn overlapping_secrets_leave_no_part_visible() {
    let masker = masker(&["abcdef", "defghi", "cdef", "xabcdefghiy!"]);
    assert_eq!(masker.mask("1 abcdefghi 2 xabcdefghiy! 3"), "1 (sensitive) 2 (sensitive) 3");
}

#[test]
fn escaped_forms_and_single_lines_are_found() {
    let masker = masker(&["a\"b<c>${d}", "{\r\n  first line\r\n  second line\r\n}"]);
    for form in [r#"a\"b<c>${d}"#, r#"a\"b\u003cc\u003e${d}"#, r#"a\"b<c>$${d}"#, "second line"] {
        assert_eq!(masker.mask(&format!("{{{form}}}")), "{(sensitive)}");
    }
}

#[test]
fn short_values_do_not_shred_a_log() {
    let masker = masker(&["1", "true", "abc", "", " ", "4821"]);
    assert_eq!(masker.mask("1 to add: true abc, pin=4821"), "1 to add: true abc, pin=(sensitive)");
    assert_eq!((masker.mask("abc").as_str(), masker.mask("").as_str()), (SENSITIVE, ""));
}

#[test]
fn only_what_could_begin_a_secret_is_held_back() {
    let masker = masker(&["größe-1", "abcd", "cdef"]);
    let held = |text| masker.unfinished_suffix(text);
    assert_eq!([held("plain é"), held("x grö"), held("x größe-1"), held("x abcd"), held("")], [0, 4, 0, 4, 0]);
    assert_eq!(Masker::default().unfinished_suffix("anything"), 0);
}

#[test]
fn debug_output_shows_no_secret() {
    assert!(!format!("{:?}", masker(&["hunter2"])).contains("hunter2"));
}

#[test]
fn a_state_gives_its_sensitive_attributes_and_outputs() {
    let state = r#"{"version": 4, "serial": 1,
      "outputs": {"a": {"value": ["from-output"], "sensitive": true}, "b": {"value": "open-output"}},
      "resources": [7, {"mode": "data", "instances": [{
        "attributes": {"id": "open-id", "tags": {"k": "from-tag", "l": "open-tag"},
                       "input": {"value": "from-input", "type": "string"}},
        "sensitive_attributes": [
          [{"type": "get_attr", "value": "tags"}, {"type": "index", "value": {"value": "k", "type": "string"}}],
          [{"type": "get_attr", "value": "input"}], [{"type": "get_attr", "value": "absent"}]]}]}]}"#;
    let mut secrets = Secrets::default();
    secrets.add_from_state(b"not a state");
    secrets.add_from_state(state.as_bytes());
    let masked = secrets.masker().mask(state);
    assert_eq!((masked.matches(SENSITIVE).count(), masked.contains("from-")), (3, false), "{masked}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Default::default() })]

    #[test]
    fn f16_a_stream_is_masked_as_the_whole_text_is(secrets in vec("[aé]{4,6}", 1..4), chunks in vec("[aé ]{0,5}", 0..12)) {
        let masker = masker(&secrets);
        let (mut held, mut masked) = (String::new(), String::new());
        for chunk in &chunks {
            held += chunk;
            let rest = held.split_off(held.len() - masker.unfinished_suffix(&held));
            masked += &masker.mask(&std::mem::replace(&mut held, rest));
        }
        masked += &masker.mask(&held);
        prop_assert_eq!(masked.replace(SENSITIVE, ""), masker.mask(&chunks.concat()).replace(SENSITIVE, ""));
    }
}
