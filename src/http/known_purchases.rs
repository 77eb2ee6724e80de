//! Remembers checked purchases by the very bytes that asked, since a whole crowd sends the same.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;

use crate::graphql::BoundPurchase;

/// Of bodies. When it is full it starts afresh, which costs each body one more check.
const CAPACITY_BYTES: usize = 256 << 10;
const LARGEST_BODY_BYTES: usize = 4096;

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
        if body.len() <= LARGEST_BODY_BYTES {
            let known = &mut *self.0.write();
            if known.bytes + body.len() > CAPACITY_BYTES {
                *known = Known::default();
            }
            known.bytes += body.len();
            known.by_body.insert(body.into(), purchase.clone());
        }
    }
}
