//! Reads a list to its end, within bounds.
//!
//! Of a link to the next page only the query is used. So the token goes to no other address, and a forge behind a
//! proxy may be wrong about its own.

use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::Value;

use super::answer::Answer;
use super::http::Api;
use super::{ForgeError, Kind, Result};

const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 100;
const MAX_BYTES: usize = 128 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(120);

impl Api {
    /// Entries that `read` makes nothing of are left out.
    pub fn list<T>(&self, path: &str, read: impl Fn(&Value) -> Option<T>) -> Result<Vec<T>> {
        self.pages(path, false, read)
    }

    /// The same, for a list that is read again and again.
    pub fn poll<T>(&self, path: &str, read: impl Fn(&Value) -> Option<T>) -> Result<Vec<T>> {
        self.pages(path, true, read)
    }

    fn pages<T>(&self, path: &str, is_polled: bool, read: impl Fn(&Value) -> Option<T>) -> Result<Vec<T>> {
        let (path, filter) = path.split_once('?').map_or((path, String::new()), |(path, q)| (path, format!("{q}&")));
        let size =
            if self.project.kind == Kind::Gitea { "limit=50".to_owned() } else { format!("per_page={PAGE_SIZE}") };
        let numbered = |page: usize| format!("{filter}{size}&page={page}");
        let (mut query, mut found, mut seen, mut bytes) = (numbered(1), Vec::new(), 0, 0);
        let start = Instant::now();
        for page in 1..=MAX_PAGES {
            let address = format!("{path}?{query}");
            let answer = self.call(&Method::GET, &address, None)?;
            let body = self.accept(&answer)?;
            let entries = match &body {
                Value::Array(entries) => entries.as_slice(),
                Value::Null => &[],
                _ => return Err(self.unreadable()),
            };
            found.extend(entries.iter().filter_map(&read));
            (seen, bytes) = (seen + entries.len(), bytes + answer.body.len());
            query = match linked_query(&answer) {
                Some(linked) => linked.to_owned(),
                None if !entries.is_empty() && promises_more(&answer, seen) => numbered(page + 1),
                None => {
                    // A full page stays the same when another is added behind it.
                    if is_polled && page == 1 && seen < PAGE_SIZE {
                        self.remember(&address, &answer);
                    }
                    return Ok(found);
                }
            };
            if bytes > MAX_BYTES || start.elapsed() > TIME_LIMIT {
                break;
            }
        }
        Err(ForgeError::Unavailable(format!(
            "{}'s list of {path} was still not at its end after {seen} entries. Close or delete what is not needed.",
            self.project.kind
        )))
    }
}

fn linked_query(answer: &Answer) -> Option<&str> {
    let links = answer.headers.get_all("link").into_iter().filter_map(|value| value.to_str().ok());
    let mut links = links.flat_map(|value| value.split('<')).filter_map(|link| link.split_once('>'));
    let (url, _) = links.find(|(_, parameters)| parameters.replace('"', "").contains("rel=next"))?;
    Some(url.split_once('?')?.1)
}

/// Some of Gitea's lists have a total and no link, and a proxy may drop GitLab's links.
fn promises_more(answer: &Answer, seen: usize) -> bool {
    let total = answer.header("x-total-count").and_then(|total| total.parse::<usize>().ok());
    total.is_some_and(|total| total > seen) || answer.header("x-next-page").is_some_and(|next| !next.is_empty())
}

#[cfg(test)]
mod tests {
    use reqwest::header::{HeaderMap, LINK};

    use super::*;

    proptest::proptest! {
        #[test]
        fn no_text_before_the_next_link_hides_it(noise in r#"(<|>|;|,| |"|\?|=|rel=last|x){0,12}"#) {
            let links = format!("{noise}, <https://example.com/pulls?page=2>; rel=\"next\"");
            let mut headers = HeaderMap::new();
            headers.insert(LINK, links.parse().unwrap());
            let answer = Answer { call: String::new(), status: 200, headers, body: Vec::new() };
            assert_eq!(linked_query(&answer), Some("page=2"));
        }
    }
}
