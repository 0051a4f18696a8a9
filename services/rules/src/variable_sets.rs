//! Which workspaces a variable set reaches, and which of several values wins.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::variables::{self, Phase};

/// Where a value comes from. Later layers win, and within one the higher number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Default,
    /// With its place among the files that the engine reads.
    File(usize),
    /// With the set's priority.
    Set(i32),
    Workspace,
    Identity,
}

/// One value that a variable could get.
#[derive(Debug, Clone)]
pub struct Offer<T> {
    pub key: String,
    pub env: bool,
    pub phase: Option<Phase>,
    pub layer: Layer,
    pub content: T,
}

/// The offers for one input or one environment variable, the strongest first.
pub struct Contest<'a, T> {
    pub key: &'a str,
    pub env: bool,
    pub offers: Vec<(Verdict, &'a Offer<T>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = ValueVerdict)]
pub enum Verdict {
    Wins,
    /// Another is as strong, so neither is used and no plan starts.
    Tied,
    Hidden,
}

/// Sets of equal priority that each give a variable a value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error(
    "The variable sets {} each give {key} a value in {workspace}, with the same priority, so it cannot plan. Raise the priority of one set, remove the variable from the other, or set it in the workspace.",
    sets.join(" and ")
)]
pub struct Tie {
    pub workspace: String,
    pub key: String,
    pub env: bool,
    pub sets: Vec<String>,
}

/// Whether a set is given to a workspace.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reach<'a> {
    Reaches,
    /// The label is there, but no admin of the organization has agreed to it.
    Withheld {
        label: &'a str,
    },
    Misses,
}

/// A workspace's own admin can give it any label, so such a label, one of `self_given`, selects no set.
pub fn reach<'a>(
    everywhere: bool,
    of_set: &'a BTreeSet<String>,
    of_workspace: &'a BTreeSet<String>,
    self_given: impl Fn(&str) -> bool,
) -> Reach<'a> {
    let shared = || of_set.intersection(of_workspace);
    if everywhere || shared().any(|label| !self_given(label)) {
        return Reach::Reaches;
    }
    shared().next().map_or(Reach::Misses, |label| Reach::Withheld { label })
}

/// Decides every variable of one phase: inputs first, each kind by name.
///
/// `TF_VAR_x` takes part twice: as an environment variable, and as the input `x`, where the engines rank it just above
/// the default.
pub fn contests<T>(offers: &[Offer<T>], phase: Phase) -> Vec<Contest<'_, T>> {
    let mut by_variable: BTreeMap<(bool, &str), Vec<&Offer<T>>> = BTreeMap::new();
    for offer in offers.iter().filter(|offer| variables::reaches(offer.phase, phase)) {
        let as_input = variables::input_name(&offer.key, offer.env).map(|name| (false, name));
        for variable in as_input.into_iter().chain(offer.env.then_some((true, offer.key.as_str()))) {
            by_variable.entry(variable).or_default().push(offer);
        }
    }
    by_variable.into_iter().map(|((env, key), offers)| decide(key, env, offers)).collect()
}

fn decide<'a, T>(key: &'a str, env: bool, mut offers: Vec<&'a Offer<T>>) -> Contest<'a, T> {
    let strength = |offer: &Offer<T>| (offer.layer != Layer::Default, offer.env == env, offer.layer);
    offers.sort_by_key(|offer| Reverse(strength(offer)));
    let strongest = offers.iter().take_while(|offer| strength(offer) == strength(offers[0])).count();
    let verdict = |place| match strongest {
        _ if place >= strongest => Verdict::Hidden,
        1 => Verdict::Wins,
        _ => Verdict::Tied,
    };
    Contest { key, env, offers: offers.into_iter().enumerate().map(|(place, offer)| (verdict(place), offer)).collect() }
}

impl<'a, T> Contest<'a, T> {
    /// Those with this verdict, without the `TF_VAR_` offers of an input, which have a contest of their own.
    pub fn judged(&self, wanted: Verdict) -> impl Iterator<Item = &'a Offer<T>> {
        let offers = self.offers.iter().filter(move |(verdict, offer)| *verdict == wanted && offer.env == self.env);
        offers.map(|(_, offer)| *offer)
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn offer(key: &str, layer: Layer, content: &'static str) -> Offer<&'static str> {
        Offer { key: key.into(), env: key.starts_with("TF_"), phase: None, layer, content }
    }

    fn first(offers: &[Offer<&'static str>], phase: Phase) -> Vec<(Verdict, &'static str)> {
        contests(offers, phase)[0].offers.iter().map(|(verdict, offer)| (*verdict, offer.content)).collect()
    }

    #[test]
    fn the_order_is_the_same_however_the_offers_come() {
        let mut offers = vec![
            offer("x", Layer::Workspace, "own"),
            offer("x", Layer::Set(5), "high set"),
            offer("x", Layer::Set(-5), "low set"),
            offer("x", Layer::File(1), "later file"),
            offer("x", Layer::File(0), "earlier file"),
            offer("TF_VAR_x", Layer::Workspace, "own environment"),
            offer("TF_VAR_x", Layer::Set(9), "shared environment"),
            offer("x", Layer::Default, "default"),
        ];
        let mut expected: Vec<_> = offers.iter().map(|offer| (Hidden, offer.content)).collect();
        expected[0].0 = Wins;
        for _ in 0..offers.len() {
            offers.rotate_left(1);
            assert_eq!(first(&offers, Phase::Plan), expected);
        }
    }

    #[test]
    fn equal_sets_tie_unless_something_stronger_reaches_that_phase() {
        let own = Offer { phase: Some(Phase::Apply), ..offer("x", Layer::Workspace, "own") };
        let offers = [offer("x", Layer::Set(0), "a"), offer("x", Layer::Set(0), "b"), own];
        assert_eq!(first(&offers, Phase::Plan), [(Tied, "a"), (Tied, "b")]);
        assert_eq!(first(&offers, Phase::Apply), [(Wins, "own"), (Hidden, "a"), (Hidden, "b")]);
    }

    #[test]
    fn p9_a_label_that_a_workspace_gave_itself_selects_no_set() {
        let labels = |names: &[&str]| names.iter().map(|name| name.to_string()).collect::<BTreeSet<_>>();
        let (set, is_prod) = (labels(&["eu", "prod"]), |label: &str| label == "prod");
        assert_eq!(reach(false, &set, &labels(&["prod"]), is_prod), Reach::Withheld { label: "prod" });
        assert_eq!(reach(false, &set, &labels(&["eu", "prod"]), is_prod), Reach::Reaches);
        assert_eq!(reach(false, &set, &labels(&["us"]), is_prod), Reach::Misses);
        assert_eq!(reach(true, &labels(&[]), &labels(&[]), is_prod), Reach::Reaches);
    }
}
