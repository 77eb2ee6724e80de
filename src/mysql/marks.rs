//! The last marks that Redis was given, which show whether it has come back with older data.

use super::prelude::*;

/// 0 if there is none yet.
pub async fn read(session: &mut Session, name: &'static str) -> Result<i64> {
    let query = id_counters::table.find(name).select(id_counters::last_id);
    Ok(session.run(|db| query.load(db)).await?.pop().unwrap_or(0))
}

/// A mark never goes back.
pub async fn advance(session: &mut Session, name: &'static str, mark: i64) -> Result<()> {
    let advance = diesel::sql_query(format!(
        "INSERT INTO id_counters (name, last_id) VALUES ('{name}', {mark})
         ON DUPLICATE KEY UPDATE last_id = GREATEST(last_id, {mark})"
    ));
    session.run(|db| advance.execute(db)).await.map(drop)
}
