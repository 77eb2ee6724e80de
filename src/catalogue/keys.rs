//! The idempotency keys of shops and shop types.

use sha2::{Digest, Sha256};

use super::next_id;
use crate::{domain::error::UserErrorCode, mysql::prelude::*};

pub enum Claim {
    New(i64),
    /// The id of what an earlier call with the same key and input has made.
    Repeat(i64),
}

/// Takes an id in `table`, unless the key has one. The counter's lock makes concurrent repeats take turns.
pub async fn claim(
    session: &mut Session,
    table: &'static str,
    key: Option<&str>,
    input: serde_json::Value,
) -> Result<Claim> {
    use creation_keys::{id, idempotency_key, input_digest, kind};

    let new_id = next_id(session, table).await?;
    let Some(key) = key.map(str::as_bytes) else { return Ok(Claim::New(new_id)) };
    let digest = Sha256::digest(input.to_string()).to_vec();
    let query = creation_keys::table.find((table, key)).select((input_digest, id));
    match session.run(|db| query.load::<(Vec<u8>, i64)>(db)).await?.pop() {
        Some((first, first_id)) if first == digest => Ok(Claim::Repeat(first_id)),
        Some(_) => Err(conflict()),
        None => {
            let row = (kind.eq(table), idempotency_key.eq(key), input_digest.eq(digest), id.eq(new_id));
            session.run(|db| diesel::insert_into(creation_keys::table).values(row).execute(db)).await?;
            Ok(Claim::New(new_id))
        }
    }
}

pub fn conflict() -> Error {
    UserErrorCode::Conflict.at("input.idempotencyKey", "This key was used with other input.").into()
}

/// A key goes with what it has made.
pub async fn forget(session: &mut Session, table: &'static str, id: i64) -> Result<()> {
    let row = creation_keys::table.filter(creation_keys::kind.eq(table).and(creation_keys::id.eq(id)));
    session.run(|db| diesel::delete(row).execute(db)).await.map(drop)
}
