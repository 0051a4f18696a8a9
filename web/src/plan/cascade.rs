//! Cascades as trees: a line at which one began, and the lines that follow from it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};

use askama::Template;
use askama::filters::HtmlSafe;
use interlock_review::Line;

use super::place_of;
use crate::ui::{self, Badged};

const CASCADES_DRAWN: usize = 4;
const NODES_DRAWN: usize = 12;

pub struct Cascade<'a> {
    pub root: Node<'a>,
    /// Lines that follow from the root, and are not drawn.
    pub left_out: usize,
}

/// It renders as nested lists, which a screen reader follows as the eye follows their lines.
#[derive(Template)]
#[template(path = "run/node.html")]
pub struct Node<'a> {
    pub line: &'a Line,
    /// The attributes through which it follows from the node above.
    through: Vec<&'a str>,
    /// The other lines that it follows from.
    also: Vec<&'a str>,
    followers: Vec<Node<'a>>,
}

impl HtmlSafe for Node<'_> {}

type Followers<'a> = HashMap<&'a str, Vec<&'a Line>>;

/// The gravest first. New objects that only feed each other are no news, and are left out.
pub fn cascades(lines: &[Line]) -> Vec<Cascade<'_>> {
    let (mut followers, mut reach) = (Followers::new(), HashMap::<&str, (u8, usize)>::new());
    for line in lines {
        line.follows.iter().for_each(|link| followers.entry(&link.id).or_default().push(line));
        for origin in &line.origins {
            let (gravest, size) = reach.entry(&origin.id).or_default();
            (*gravest, *size) = (gravity(line).max(*gravest), *size + 1);
        }
    }
    followers.values_mut().for_each(|lines| lines.sort_by_key(|line| Reverse(gravity(line))));
    let mut roots: Vec<_> = lines.iter().filter_map(|line| Some((line, *reach.get(&*line.id)?))).collect();
    roots.retain(|(_, (gravest, _))| *gravest > 0);
    roots.sort_by_key(|(_, reach)| Reverse(*reach));
    roots.truncate(CASCADES_DRAWN);
    let cascades = roots.into_iter().map(|(root, (_, size))| {
        let drawn = nearest(root, &followers);
        let left_out = size.saturating_sub(drawn.values().map(Vec::len).sum());
        Cascade { root: Node::grow(root, None, &drawn), left_out }
    });
    cascades.collect()
}

fn gravity(line: &Line) -> u8 {
    let changes_what_exists = line.action != interlock_review::Action::Create;
    u8::from(changes_what_exists) + u8::from(line.action.is_destructive()) + u8::from(line.puts_data_at_stake())
}

/// Breadth first, so that each line is drawn once, on its shortest way from the root.
fn nearest<'a>(root: &'a Line, followers: &Followers<'a>) -> Followers<'a> {
    let (mut drawn, mut seen, mut queue) = (Followers::new(), HashSet::from([&root.id]), VecDeque::from([root]));
    while let Some(line) = queue.pop_front() {
        for follower in followers.get(&*line.id).into_iter().flatten() {
            if seen.len() < NODES_DRAWN && seen.insert(&follower.id) {
                drawn.entry(&line.id).or_default().push(follower);
                queue.push_back(follower);
            }
        }
    }
    drawn
}

impl<'a> Node<'a> {
    fn grow(line: &'a Line, above: Option<&Line>, drawn: &Followers<'a>) -> Node<'a> {
        let is_from_above = |source: &str| {
            let rest = above.and_then(|above| source.strip_prefix(&above.address));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let through = line.attributes.iter().filter(|one| one.follows.as_deref().is_some_and(is_from_above));
        let also = line.follows.iter().filter(|link| above.is_some_and(|above| above.id != link.id));
        let followers = drawn.get(&*line.id).into_iter().flatten();
        Node {
            line,
            through: through.map(|attribute| &*attribute.path).collect(),
            also: also.map(|link| &*link.address).collect(),
            followers: followers.map(|follower| Node::grow(follower, Some(line), drawn)).collect(),
        }
    }
}
