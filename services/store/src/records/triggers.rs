//! Which workspaces a push concerns, and how the others follow it.

pub mod cause;
pub mod patterns;

use std::collections::HashMap;

pub use cause::Model as CauseRow;
pub use patterns::Model as PatternsRow;
use sea_orm::entity::prelude::*;
use sea_orm::sea_query::SelectStatement;
use sea_orm::{Condition, QuerySelect, QueryTrait};

use super::variable_sets::var_files;
use super::{run, workspace};
use crate::{Db, RepoId, Result, Tx, WorkspaceId};

/// Keeps a statement's parameters within what every database takes.
const IDS_AT_ONCE: usize = 2000;

fn ids_of(workspaces: Select<workspace::Entity>) -> SelectStatement {
    workspaces.select_only().column(workspace::Column::Id).into_query()
}

fn in_repo(repo: &RepoId) -> SelectStatement {
    ids_of(workspace::Entity::find().filter(workspace::Column::RepoId.eq(repo)))
}

impl Db<'_> {
    pub async fn var_file_paths_in_repo(&self, repo: &RepoId) -> Result<HashMap<WorkspaceId, Vec<String>>> {
        let rows = var_files::Entity::find().filter(var_files::Column::WorkspaceId.in_subquery(in_repo(repo)));
        Ok(rows.all(&self.connection).await?.into_iter().map(|row| (row.workspace_id, row.paths.0)).collect())
    }
}

impl Tx<'_> {
    /// Moves the workspaces that still stand at `old`, and with them the runs that stood for it.
    pub async fn pass_over(&mut self, workspaces: &[WorkspaceId], old: &str, new: &str) -> Result<()> {
        for ids in workspaces.chunks(IDS_AT_ONCE) {
            let standing = Condition::all().add(workspace::Column::Id.is_in(ids)).add(workspace::Column::Head.eq(old));
            run::Entity::update_many()
                .col_expr(run::Column::Head, Expr::value(new))
                .filter(
                    run::Column::WorkspaceId.in_subquery(ids_of(workspace::Entity::find().filter(standing.clone()))),
                )
                .filter(run::Column::Head.eq(old))
                .filter(run::can_apply())
                .exec(&self.connection)
                .await?;
            workspace::Entity::update_many()
                .col_expr(workspace::Column::Head, Expr::value(new))
                .filter(standing)
                .exec(&self.connection)
                .await?;
        }
        Ok(())
    }

    /// Takes back [`Tx::pass_over`] for the runs that stand for `head`.
    pub async fn recall_runs(&mut self, workspace: &WorkspaceId, head: &str) -> Result<()> {
        run::Entity::update_many()
            .col_expr(run::Column::Head, Expr::col(run::Column::CommitId))
            .filter(run::Column::WorkspaceId.eq(workspace))
            .filter(run::Column::Head.eq(head))
            .filter(run::can_apply())
            .exec(&self.connection)
            .await?;
        Ok(())
    }
}
