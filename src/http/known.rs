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
}

#[derive(Default)]
pub struct KnownRequests(RwLock<Table>);

#[derive(Default)]
struct Table {
    by_method: [HashMap<Box<[u8]>, Known>; 2],
    bytes: usize,
}

impl KnownRequests {
    pub fn get(&self, asked: Asked) -> Option<Known> {
        self.0.read().by_method[usize::from(asked.is_post)].get(asked.bytes).cloned()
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
        let replaced = table.by_method[usize::from(asked.is_post)].insert(asked.bytes.into(), known);
        table.bytes = table.bytes + bytes - replaced.as_ref().map_or(0, weigh);
        // The lock first, so that nobody waits while all that is freed.
        drop((table, full));
    }
}
