//! Pull requests and their previews.

use interlock_integration_tests::*;

/// Puts pull request 1 of `infra` on record, for tests that need one to exist and have no forge.
pub fn plant_pull(world: &World) {
    let insert = "INSERT INTO pull_requests (id, org_id, repo_id, number, title, url, author, base_branch, head_branch,
            head_commit, draft, state, trust, stage, conflicts, created_at, updated_at)
        SELECT 'pull-1', org_id, id, 1, 'Tidy up', '', 'ana', 'untracked', 'tidy', printf('%040d', 0), 0, 'open', 'fork',
            'previewed', '[]', created_at, created_at FROM repos WHERE name = 'infra' ORDER BY created_at LIMIT 1";
    world.server.tamper(insert).unwrap();
}
