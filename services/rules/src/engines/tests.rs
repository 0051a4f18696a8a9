use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use semver::Version;

use super::*;

const RELEASES: [&str; 7] = ["1.5.7", "1.9.0", "1.9.8", "1.10.0-rc1", "1.10.2", "1.11.0-beta1", "2.0.0"];

fn releases() -> impl Iterator<Item = Version> {
    RELEASES.into_iter().map(|text| text.parse().unwrap())
}

fn demand(text: &str, place: &str) -> Demand {
    Demand { text: text.into(), place: place.into() }
}

#[test]
fn constraints_choose_as_the_engines_read_them() {
    for (text, expected) in [
        ("1.9", Some("1.9.0")),
        ("= v1.9.8", Some("1.9.8")),
        ("~> 1.9", Some("1.10.2")),
        ("~>1.9.0", Some("1.9.8")),
        ("~> 1", Some("2.0.0")),
        (">= 1.5, < 1.10, != 1.9.8", Some("1.9.0")),
        ("<= 1.9", Some("1.9.0")),
        ("1.10.0-rc1", Some("1.10.0-rc1")),
        ("~> 1.11.0", None),
        ("> 2", None),
    ] {
        let newest = Constraint::parse(text).unwrap().newest(releases()).map(|version| version.to_string());
        assert_eq!(newest.as_deref(), expected, "{text}");
    }
    for text in ["", "1.9.x", "^1.9", "1.2.3.4", ">= 1.5,", "1.9.0-", "../1.9.0", "1.9.0-a/b", "=> 1", "+1", "1.5 1.6"]
    {
        assert!(Constraint::parse(text).is_err() && Constraint::parse_pin(text).is_err(), "{text}");
    }
}

#[test]
fn a_short_pin_means_its_series() {
    let newest = |text| Constraint::parse_pin(text).unwrap().newest(releases()).unwrap().to_string();
    assert_eq!(["1.9", "v1.9", "latest:1.9", r"latest:^1\.9\."].map(newest), ["1.9.8"; 4]);
    assert_eq!(["1", "= 1.9", "1.9.0"].map(newest), ["1.10.2", "1.9.0", "1.9.0"]);
}

#[test]
fn a_pin_beats_a_file_and_that_beats_the_configuration() {
    let required = || vec![demand(">= 1.6", "a.tf:2"), demand("soon", "b.tf:1"), demand("< 1.10", "c.tf:3")];
    let file = |text| Some(demand(text, ".tool-versions:1"));
    let reason = |pin, file| wish(pin, file, required).unwrap().unwrap().reason;
    assert_eq!(reason(Some("1.9.0"), file("nonsense")), "the workspace pins 1.9.0");
    assert_eq!(reason(None, file("1.5.7")), ".tool-versions:1 asks for 1.5.7");
    assert_eq!(reason(None, file("latest")), "a.tf:2 requires >= 1.6 and c.tf:3 requires < 1.10");
    assert!(wish(None, file("ref:main"), required).unwrap_err().to_string().starts_with(".tool-versions:1: "));
    assert_eq!(wish(None, None, Vec::new), Ok(None));
}

#[test]
fn a_host_has_one_spelling() {
    assert_eq!(host(" https://Git.Example.com:443/ ", 443).as_deref(), Ok("git.example.com"));
    assert_eq!(host("127.0.0.1:443", 22).as_deref(), Ok("127.0.0.1:443"));
    for given in ["", "*", "a..b", "-o", "a b", "a\nHost *", "a/b", "token@a", "a:0", "a:b", "http://a", "a\""] {
        assert_eq!(host(given, 443), Err(NotAHost), "{given}");
    }
}

fn any_constraint() -> impl Strategy<Value = String> {
    "(=|!=|>|>=|<|<=|~>)? ?[0-2](\\.[0-2]){0,2}(, (!=|>|>=|<|<=|~>) [0-2](\\.[0-2]){0,2}){0,3}"
}

fn grid() -> impl Iterator<Item = Version> {
    (0..125).map(|number| Version::new(number / 25, number / 5 % 5, number % 5))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_pessimistic_operator_is_a_range(major in 0..3u64, minor in 0..3u64, patch in 0..3u64) {
        for (short, long) in [
            (format!("~> {major}.{minor}"), format!(">= {major}.{minor}, < {}", major + 1)),
            (format!("~> {major}.{minor}.{patch}"), format!(">= {major}.{minor}.{patch}, < {major}.{}", minor + 1)),
        ] {
            let (short, long) = (Constraint::parse(&short).unwrap(), Constraint::parse(&long).unwrap());
            prop_assert!(grid().all(|version| short.allows(&version) == long.allows(&version)));
        }
    }

    #[test]
    fn each_shortcut_agrees_with_trying_every_version(text in any_constraint(), floor in (0..3u64, 0..3u64)) {
        let constraint = Constraint::parse(&text).unwrap();
        let holds = |version: &Version| text.split(',').all(|term| Constraint::parse(term).unwrap().allows(version));
        let allowed: Vec<Version> = grid().filter(holds).collect();
        prop_assert_eq!(constraint.newest(grid()), allowed.last().cloned());
        prop_assert_eq!(constraint.reaches(floor), allowed.iter().any(|found| (found.major, found.minor) >= floor));
        prop_assert!(constraint.exact().is_none_or(|exact| allowed == [exact.clone()]));
    }

    #[test]
    fn no_text_yields_a_version_that_could_be_a_path(text in "[0-9v.,/=~> a+-]{0,12}|\\PC{0,12}") {
        let exact = Constraint::parse_pin(&text).ok().and_then(|constraint| constraint.exact().map(Version::to_string));
        prop_assert!(exact.is_none_or(|version| !version.contains('/') && !version.contains("..")));
    }
}
