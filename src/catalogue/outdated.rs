//! The `outdated_items` table, an outbox for cache invalidation. Each note names cache items that a change has
//! outdated, and commits with that change, so that no eviction is missed.

use super::Catalogue;
use crate::{
    domain::catalogue::subject::Subject,
    mysql::{marks, prelude::*},
};

/// The name under which `mysql::marks` keeps the mark that Redis was given when notes were last cleared.
const MARK: &str = "evictions";

/// Commits a change to the catalogue, with a note for each subject that it has outdated.
pub async fn commit(mut session: Session, subjects: &[Subject]) -> Result<()> {
    let rows: Vec<_> = subjects
        .iter()
        .map(|subject| subject.to_parts())
        .map(|(kind, id)| (outdated_items::kind.eq(kind), outdated_items::subject.eq(id)))
        .collect();
    session.run(|db| diesel::insert_into(outdated_items::table).values(rows).execute(db)).await?;
    session.commit().await
}

impl Catalogue {
    /// The oldest notes, each with the id by which `clear_outdated` deletes it.
    pub async fn outdated(&self) -> Result<Vec<(i64, Subject)>> {
        let query = outdated_items::table.order(outdated_items::id).limit(1000);
        let rows: Vec<(i64, String, i64)> = self.mysql.read().await?.run(|db| query.load(db)).await?;
        Ok(rows.into_iter().filter_map(|(note, kind, id)| Some((note, Subject::from_parts(&kind, id)?))).collect())
    }

    pub async fn eviction_mark(&self) -> Result<i64> {
        marks::read(&mut self.mysql.read().await?, MARK).await
    }

    pub async fn clear_outdated(&self, notes: &[i64], mark: i64) -> Result<()> {
        let mut session = self.mysql.read().await?;
        marks::advance(&mut session, MARK, mark).await?;
        let delete = diesel::delete(outdated_items::table.filter(outdated_items::id.eq_any(notes)));
        session.run(|db| delete.execute(db)).await.map(drop)
    }
}
