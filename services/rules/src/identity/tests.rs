use chrono::{DateTime, TimeDelta};

use super::*;

const PROVIDER: &str = "projects/42/locations/global/workloadIdentityPools/pool/providers/interlock";

fn aws(role: &str) -> IdentityChange {
    IdentityChange { aws: Some(Aws { plan_role: role.into(), apply_role: role.into() }), ..Default::default() }
}

#[test]
fn only_a_run_that_can_apply_ever_has_the_phase_apply() {
    for kind in [RunKind::Drift, RunKind::Preview] {
        assert_eq!(phase(Phase::Apply, kind), Phase::Plan);
    }
    assert_eq!([Phase::Plan, Phase::Apply].map(|job| phase(job, RunKind::Destroy)), [Phase::Plan, Phase::Apply]);
}

#[test]
fn p9_no_name_can_pass_for_another_part_of_a_subject() {
    assert!(["a:phase:apply", "a*", "a?"].into_iter().all(|name| crate::names::check_name(name).is_err()));
}

#[test]
fn settings_are_read_as_people_paste_them() {
    let google = Google {
        provider: format!(" https://iam.googleapis.com/{PROVIDER}\n"),
        plan_service_account: Some(" ".into()),
        apply_service_account: None,
    };
    let change = IdentityChange { google: Some(google), ..aws(" arn:aws-cn:iam::123456789012:role/team/deploy ") };
    let settings = IdentitySettings::default().changed(&change).unwrap();
    assert_eq!(settings.google, Some(Google { provider: PROVIDER.into(), ..Google::default() }));

    let less = settings.changed(&IdentityChange { remove: vec![Cloud::Google], ..Default::default() }).unwrap();
    assert_eq!(less.logins(Phase::Plan), [Login::Aws { role: "arn:aws-cn:iam::123456789012:role/team/deploy".into() }]);
}

#[test]
fn what_is_not_a_role_is_refused() {
    let role = "arn:aws:iam::123456789012:role/";
    for given in ["", "deploy", "arn:aws:iam::123456789012:user/a", role, &format!("{role}a\nb")] {
        assert!(IdentitySettings::default().changed(&aws(given)).is_err(), "{given}");
    }
}

#[test]
fn a_key_signs_only_after_clouds_could_learn_of_it() {
    let at = |minutes| DateTime::UNIX_EPOCH + TimeDelta::minutes(minutes);
    assert!(may_take_over(at(0), at(0), at(0)) && may_take_over(at(5), at(0), at(65)));
    assert!(!may_take_over(at(5), at(0), at(64)));
}
