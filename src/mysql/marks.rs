//! Marks show whether Redis has come back with older data. A mark is a number that only grows, and that both servers
//! store. If Redis's is below the one here, Redis has lost writes. They are kept in `id_counters`.

use super::prelude::*;

/// Reads the mark with this name, or 0 if there is none yet.
pub async fn read(session: &mut Session, name: &'static str) -> Result<i64> {
    let query = id_counters::table.find(name).select(id_counters::last_id);
    Ok(session.run(|db| query.load(db)).await?.pop().unwrap_or(0))
}

/// Raises the mark to `mark`. It never lowers it.
pub async fn advance(session: &mut Session, name: &'static str, mark: i64) -> Result<()> {
    let advance = diesel::sql_query(format!(
        "INSERT INTO id_counters (name, last_id) VALUES ('{name}', {mark})
         ON DUPLICATE KEY UPDATE last_id = GREATEST(last_id, {mark})"
    ));
    session.run(|db| advance.execute(db)).await.map(drop)
}
