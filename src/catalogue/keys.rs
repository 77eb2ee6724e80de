//! The idempotency keys of shop types, shops and vouchers.

use sha2::{Digest, Sha256};

use super::next_id;
use crate::{
    domain::{error::UserErrorCode, ids::ShopId, reason::Reason},
    mysql::prelude::*,
};

/// Whether a call to create something is new or a repeat.
pub enum Creation {
    /// The id to create the item with.
    New(i64),
    /// The id of the item that an earlier call with the same key and input has made.
    Repeat(i64),
}

/// Takes a new id in `table`, unless the idempotency key has been used for that table and shop. The lock on the id
/// counter makes concurrent repeats take turns. A digest of `input` is stored, so the format of `input` must never
/// change.
pub async fn begin(
    session: &mut Session,
    table: &'static str,
    shop: Option<ShopId>,
    key: Option<&str>,
    input: String,
) -> Result<Creation> {
    use creation_keys::{id, idempotency_key, input_digest, kind, shop_id};

    let new_id = next_id(session, table).await?;
    let Some(key) = key.map(str::as_bytes) else { return Ok(Creation::New(new_id)) };
    let (shop, digest) = (shop.map_or(0, |shop| shop.0), Sha256::digest(input).to_vec());
    let query = creation_keys::table.find((table, shop, key)).select((input_digest, id));
    match session.run(|db| query.load::<(Option<Vec<u8>>, i64)>(db)).await?.pop() {
        Some((Some(first), _)) if first != digest => Err(UserErrorCode::Conflict
            .at("input.idempotencyKey", Reason::KeyReused, "This key was used with other input.")
            .into()),
        Some((_, first_id)) => Ok(Creation::Repeat(first_id)),
        None => {
            let row =
                (kind.eq(table), shop_id.eq(shop), idempotency_key.eq(key), input_digest.eq(digest), id.eq(new_id));
            session.run(|db| diesel::insert_into(creation_keys::table).values(row).execute(db)).await?;
            Ok(Creation::New(new_id))
        }
    }
}

/// Deletes the idempotency key of an item that is being deleted.
pub async fn forget(session: &mut Session, table: &'static str, id: i64) -> Result<()> {
    let row = creation_keys::table.filter(creation_keys::kind.eq(table).and(creation_keys::id.eq(id)));
    session.run(|db| diesel::delete(row).execute(db)).await.map(drop)
}
