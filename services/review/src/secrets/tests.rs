//! Masking of plain text.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine as _};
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

/// A stream that ends within its first escape shows no whole character of the secret yet.
const ESCAPE_ROOM: usize = 3;
const AWKWARD: &str = "p@ss wörd/+?>>>~???(it's)-0123456789-abcdefghijklmnopqrstuvwxyz-0123456789";

/// The secret as programs encode it, within other text.
fn encodings() -> Vec<String> {
    let escaped = |keeps: fn(u8) -> bool, text: &str| -> String {
        text.bytes().map(|byte| if keeps(byte) { char::from(byte).into() } else { format!("%{byte:02x}") }).collect()
    };
    let mut forms = vec![
        escaped(|_| false, AWKWARD),
        escaped(|byte| byte.is_ascii_graphic(), AWKWARD),
        escaped(|byte| byte.is_ascii_alphanumeric() || b" /()'".contains(&byte), AWKWARD).replace(' ', "+"),
    ];

    for (prefix, alphabet) in
        ["", "a", "ab"].into_iter().flat_map(|text| [(text, BASE64_STANDARD), (text, BASE64_URL_SAFE)])
    {
        let encoded = alphabet.encode(format!("{prefix}{AWKWARD}\n"));
        forms.push(escaped(|byte| byte.is_ascii_alphanumeric(), &encoded));
        for (width, joint) in [(76, "\n"), (64, "\r\n"), (20, "\n    "), (60, "\\n")] {
            let lines: Vec<_> = encoded.as_bytes().chunks(width).map(String::from_utf8_lossy).collect();
            forms.push(lines.join(joint));
        }
    }
    forms
}

/// In Base64, the characters at both ends that neighbours have a part in stay.
fn assert_hidden(masked: &str, form: &str) {
    let left: String = masked.replace(SENSITIVE, "").replace("%3d", "").replace("\\n", "");
    let left = left.chars().filter(|c| !"<=> \r\n".contains(*c)).count();
    assert!(masked.contains(SENSITIVE) && left <= 7, "{form:?} became {masked:?}");
}

#[test]
fn f16_every_way_to_wrap_or_escape_a_secret_is_found() {
    let masker = masker(&[AWKWARD]);
    for form in encodings() {
        assert_hidden(&masker.mask(&format!("<{form}>")), &form);
    }
    let innocent = "100% of\n  größe %zz %c3 \\n%4";
    assert_eq!(masker.mask(innocent), innocent);
}

#[test]
fn f16_lines_may_be_cut_anywhere_and_lose_the_spaces_there() {
    let secret = r"one two%41 three\nfour  fünf";
    let masker = masker(&[secret, "test"]);
    for width in 1..secret.len() {
        let characters: Vec<char> = secret.chars().collect();
        let lines: Vec<_> =
            characters.chunks(width).map(|line| String::from_iter(line).trim_end().to_owned()).collect();
        assert_eq!(masker.mask(&format!("late start\n<{}>", lines.join("\n"))), "late start\n<(sensitive)>", "{width}");
    }
}

#[test]
fn f16_an_encoded_secret_is_held_back_wherever_a_stream_cuts_it() {
    let masker = masker(&[AWKWARD]);
    for form in encodings() {
        for (start, end) in (ESCAPE_ROOM..form.len()).map(|cut| form.split_at(cut)) {
            let (shown, held) = start.split_at(start.len() - masker.unfinished_suffix(start));
            assert_hidden(&(masker.mask(shown) + &masker.mask(&format!("{held}{end}"))), &form);
        }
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
