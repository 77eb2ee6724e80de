//! Remembers checked purchases by the very bytes that asked, since a whole crowd sends the same.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;

use crate::graphql::BoundPurchase;

/// When it is full it starts afresh, which costs each body one more check.
const CAPACITY_BYTES: usize = 16 << 20;
const LARGEST_BYTES: usize = 384 << 10;

#[derive(Default)]
pub struct KnownPurchases(RwLock<Known>);

#[derive(Default)]
struct Known {
    by_body: HashMap<Box<[u8]>, Arc<BoundPurchase>>,
    bytes: usize,
}

impl KnownPurchases {
    pub fn get(&self, body: &[u8]) -> Option<Arc<BoundPurchase>> {
        self.0.read().by_body.get(body).cloned()
    }

    pub fn remember(&self, body: &[u8], purchase: &Arc<BoundPurchase>) {
        let bytes = purchase.bytes(body.len());
        if bytes <= LARGEST_BYTES {
            let known = &mut *self.0.write();
            if known.bytes + bytes > CAPACITY_BYTES {
                *known = Known::default();
            }
            known.bytes += bytes;
            known.by_body.insert(body.into(), purchase.clone());
        }
    }
}
