//! Workspaces that queue each other's plans.

/// Whether `reader` already sets off plans of `source`, directly or through others. Each edge is a source and a reader.
/// With `auto_apply`, such a circle could apply for ever.
pub fn closes_a_circle<T: PartialEq>(edges: &[(T, T)], source: &T, reader: &T) -> bool {
    let mut reached = vec![reader];
    let mut next = 0;
    while let Some(&from) = reached.get(next) {
        for (_, to) in edges.iter().filter(|(start, _)| start == from) {
            if !reached.contains(&to) {
                reached.push(to);
            }
        }
        next += 1;
    }
    reached.contains(&source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_circle_is_found_through_any_number_of_workspaces_and_a_diamond_is_none() {
        let edges = [("network", "database"), ("database", "app"), ("network", "cache")];
        assert!(closes_a_circle(&edges, &"app", &"network"));
        assert!(!closes_a_circle(&edges, &"cache", &"app"));
        assert!(!closes_a_circle(&edges, &"network", &"app"));
    }
}
