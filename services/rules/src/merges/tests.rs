use super::*;

fn account(id: &str, login: &str) -> Account {
    Account { id: id.to_owned(), login: login.to_owned() }
}

fn pull() -> Pull {
    Pull {
        site: "github.com".to_owned(),
        number: 7,
        title: String::new(),
        url: String::new(),
        base_branch: "main".to_owned(),
        head_commit: String::new(),
        author: account("1", "renamed"),
        merged_by: Some(account("2", "merger")),
        reviewers: vec![account("3", "reviewer")],
        writers: vec![account("4", "helper")],
        emails: vec!["eve@example.com".to_owned()],
        lists_all_commits: true,
    }
}

fn ties(site: &str, ties: &[(&str, &str)]) -> Ties {
    let tie = |(id, person): &(&str, &str)| Tie {
        site: site.to_owned(),
        account: account(id, "as-it-was"),
        person: (*person).to_owned(),
    };
    Ties(ties.iter().map(tie).collect())
}

fn at(seconds: i64) -> DateTime<Utc> {
    DateTime::UNIX_EPOCH + TimeDelta::seconds(seconds)
}

#[test]
fn p4_whoever_opened_wrote_or_merged_a_pull_request_has_a_part_and_a_reviewer_has_none() {
    let ties = ties("github.com", &[("1", "ann"), ("2", "bo"), ("3", "cy"), ("4", "di")]);
    let part = |person: &str| pull().part_of(person, &[format!("{person}@example.com")], &ties);
    assert_eq!(part("ann"), Some(Part::OpenedPull { pull: 7 }));
    assert_eq!(part("bo"), Some(Part::MergedPull { pull: 7 }));
    assert_eq!(part("cy"), None);
    assert_eq!([part("di"), part("eve")], [Some(Part::WroteInPull { pull: 7 }), Some(Part::WroteInPull { pull: 7 })]);
}

#[test]
fn a_tie_holds_on_its_own_forge_and_outranks_a_likeness_of_names() {
    assert_eq!(pull().part_of("ann", &[], &ties("gitlab.com", &[("1", "ann")])), None);
    assert_eq!(pull().part_of("Renamed", &[], &Ties::default()), Some(Part::OpenedPull { pull: 7 }));
    assert_eq!(pull().part_of("renamed", &[], &ties("github.com", &[("1", "ann")])), None);
}

#[test]
fn an_early_none_is_asked_about_for_each_plan_and_once_more_after_a_minute() {
    let none = Answer { names_a_pull: false, first_asked_at: at(0), asked_at: at(5) };
    assert!(!none.is_outdated(at(4), at(6)));
    assert!(none.is_outdated(at(10), at(11)) && none.is_outdated(at(4), at(60)));
    for last in [Answer { asked_at: at(60), ..none }, Answer { names_a_pull: true, ..none }] {
        assert!(last.settles_at().is_none() && !last.is_outdated(at(900), at(901)));
    }
}

#[test]
fn p4_authors_are_known_only_from_a_whole_answer() {
    let asking = Progress { answered: false, is_partial: false, has_failed: false, since: at(0) };
    assert_eq!(asking.authors([], at(1)), Authors::BeingAsked);
    assert_eq!(asking.authors([], at(30)), Authors::Unknown);
    assert_eq!(Progress { has_failed: true, ..asking }.authors([], at(1)), Authors::Unknown);
    let answered = Progress { answered: true, has_failed: true, ..asking };
    assert_eq!(answered.authors([&pull()], at(1)), Authors::Known);
    assert_eq!(Progress { is_partial: true, ..answered }.authors([&pull()], at(1)), Authors::Unknown);
    assert_eq!(answered.authors([&Pull { lists_all_commits: false, ..pull() }], at(1)), Authors::Unknown);
}
