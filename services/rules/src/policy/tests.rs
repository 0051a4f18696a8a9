use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn list(patterns: &[&str]) -> Vec<String> {
    patterns.iter().map(|pattern| pattern.to_string()).collect()
}

fn prod() -> Level {
    Level::Label("prod".into())
}

#[test]
fn patterns_add_up_the_highest_count_wins_and_any_level_forbids() {
    let mut levels = vec![
        (Level::Organization, Policy { stateful: list(&["*.db"]), exemptions: list(&["*.cert"]), ..Policy::default() }),
        (prod(), Policy { signatures: 3, two_if_unattributed: true, ..Policy::default() }),
        (Level::Workspace("shop".into()), Policy { stateful: list(&["*.disk"]), signatures: 2, ..Policy::default() }),
    ];
    let policy = EffectivePolicy::of(&levels);
    assert_eq!((texts(&policy.stateful), texts(&policy.exemptions)), (list(&["*.db", "*.disk"]), list(&["*.cert"])));
    assert_eq!(policy.signatures_for(true, true), (3, Some(&prod())));
    assert_eq!(policy.signatures_for(false, true), (2, Some(&prod())));
    assert_eq!(policy.signatures_for(false, false), (1, None));

    levels[2].1.forbid_exemptions = true;
    let forbidding = EffectivePolicy::of(&levels);
    assert_eq!((&forbidding.exemptions, &forbidding.forbidden_exemptions), (&vec![], &policy.exemptions));
    assert!(!forbidding.acts_like(&policy));
}

#[test]
fn p4_an_exemption_is_a_weakening_even_while_it_is_forbidden_or_doubled() {
    let exempting = Policy { exemptions: list(&["*.cert"]), ..Policy::default() };
    let before = vec![(Level::Organization, Policy { forbid_exemptions: true, ..exempting.clone() })];
    let after = [before.clone(), vec![(prod(), exempting)]].concat();
    let words: Vec<String> = weakenings(&before, &after).into_iter().map(|weakening| weakening.words).collect();
    assert_eq!(words, ["The policy of label prod lets replacements that match `*.cert` apply without a signature."]);
    assert!(weakenings(&after, &before).is_empty());
}

#[test]
fn patterns_are_read_as_people_type_them() {
    let set = |patterns: &[&str]| {
        Policy::default().changed(&PolicyChange { exemptions: Some(list(patterns)), ..PolicyChange::default() })
    };
    assert_eq!(set(&[" a.*\r", "a.*", "b.*"]).unwrap().exemptions, ["a.*", "b.*"]);
    assert_eq!([set(&[" "]), set(&["a\nb"])], [Err(PolicyError::Patterns), Err(PolicyError::Patterns)]);
    let none = PolicyChange { signatures: Some(0), ..PolicyChange::default() };
    assert_eq!(Policy::default().changed(&none), Err(PolicyError::Signatures(0)));
}

fn any_levels() -> impl Strategy<Value = Levels> {
    let patterns = || proptest::sample::subsequence(list(&["a", "b"]), 0..=2);
    let policy = (patterns(), patterns(), 1..4u32, any::<bool>(), any::<bool>()).prop_map(
        |(stateful, exemptions, signatures, forbid_exemptions, two_if_unattributed)| Policy {
            stateful,
            exemptions,
            signatures,
            forbid_exemptions,
            two_if_unattributed,
        },
    );
    proptest::collection::vec(proptest::option::of(policy), 2).prop_map(|policies| {
        [Level::Organization, prod()].into_iter().zip(policies).filter_map(|(at, set)| Some((at, set?))).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn p4_what_one_person_may_change_never_asks_for_less(before in any_levels(), after in any_levels()) {
        let (old, new) = (EffectivePolicy::of(&before), EffectivePolicy::of(&after));
        let covers = |all: &[Pattern], some: &[Pattern]| texts(some).iter().all(|text| texts(all).contains(text));
        let asks_as_much = covers(&new.stateful, &old.stateful)
            && covers(&old.exemptions, &new.exemptions)
            && [(true, false), (false, true)].into_iter().all(|(stateful, unattributed)| {
                new.signatures_for(stateful, unattributed).0 >= old.signatures_for(stateful, unattributed).0
            });
        prop_assert!(asks_as_much || !weakenings(&before, &after).is_empty());
    }
}
