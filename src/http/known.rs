//! Remembers what came of a request by its very bytes, since a whole crowd sends the same.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;

use super::kept::Kept;
use crate::graphql::BoundPurchase;

/// When it is full it starts afresh, which costs each request one more run.
const CAPACITY_BYTES: usize = 16 << 20;
pub const LARGEST_BYTES: usize = 512 << 10;

#[derive(Clone)]
pub enum Known {
    Purchase(Arc<BoundPurchase>),
    Answer(Arc<Kept>),
}

/// A POST's body, or a GET's query string. The same bytes mean something else to each.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub bytes: &'a [u8],
    pub is_post: bool,
    /// An answer can be the same for all who have a token, and another for those who have none.
    pub has_token: bool,
}

impl Asked<'_> {
    fn kind(self) -> usize {
        usize::from(self.is_post) * 2 + usize::from(self.has_token)
    }
}

#[derive(Default)]
pub struct KnownRequests(RwLock<Table>);

#[derive(Default)]
struct Table {
    by_kind: [HashMap<Box<[u8]>, Known>; 4],
    bytes: usize,
}

impl KnownRequests {
    pub fn get(&self, asked: Asked) -> Option<Known> {
        self.0.read().by_kind[asked.kind()].get(asked.bytes).cloned()
    }

    pub fn remember(&self, asked: Asked, known: Known) {
        let weigh = |known: &Known| match known {
            Known::Purchase(purchase) => purchase.bytes(asked.bytes.len()),
            Known::Answer(kept) => kept.bytes + asked.bytes.len(),
        };
        let bytes = weigh(&known);
        if bytes > LARGEST_BYTES {
            return;
        }
        let mut table = self.0.write();
        let full = (table.bytes + bytes > CAPACITY_BYTES).then(|| std::mem::take(&mut *table));
        let replaced = table.by_kind[asked.kind()].insert(asked.bytes.into(), known);
        table.bytes = table.bytes + bytes - replaced.as_ref().map_or(0, weigh);
        // The lock first, so that nobody waits while all that is freed.
        drop((table, full));
    }
}
