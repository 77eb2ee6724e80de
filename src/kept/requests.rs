//! Remembers what came of a request by its very bytes, since a whole crowd sends the same.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;

use super::answers::Kept;

/// When it is full it starts afresh, which costs each request one more run.
const CAPACITY_BYTES: usize = 16 << 20;
pub const LARGEST_BYTES: usize = 512 << 10;

/// `P` is a purchase that is ready to be made for any buyer.
#[derive(Clone)]
pub enum Known<P> {
    Purchase(P),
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

pub struct KnownRequests<P>(RwLock<Table<P>>);

/// Each entry with the bytes that it takes.
type Entries<P> = HashMap<Box<[u8]>, (Known<P>, usize)>;

struct Table<P> {
    by_kind: [Entries<P>; 4],
    bytes: usize,
}

impl<P> Table<P> {
    fn new() -> Self {
        Self { by_kind: Default::default(), bytes: 0 }
    }
}

impl<P: Clone> KnownRequests<P> {
    pub fn new() -> Self {
        Self(RwLock::new(Table::new()))
    }

    pub fn get(&self, asked: Asked) -> Option<Known<P>> {
        self.0.read().by_kind[asked.kind()].get(asked.bytes).map(|(known, _)| known.clone())
    }

    pub fn answer(&self, asked: Asked) -> Option<Arc<Kept>> {
        if let Known::Answer(answer) = self.get(asked)? { Some(answer) } else { None }
    }

    /// `bytes` is the most that the purchase keeps in memory.
    pub fn remember_purchase(&self, asked: Asked, purchase: P, bytes: usize) {
        self.remember(asked, Known::Purchase(purchase), bytes);
    }

    pub fn remember_answer(&self, asked: Asked, answer: Arc<Kept>) {
        let bytes = answer.bytes + asked.bytes.len();
        self.remember(asked, Known::Answer(answer), bytes);
    }

    fn remember(&self, asked: Asked, known: Known<P>, bytes: usize) {
        if bytes > LARGEST_BYTES {
            return;
        }
        let mut table = self.0.write();
        let full = (table.bytes + bytes > CAPACITY_BYTES).then(|| std::mem::replace(&mut *table, Table::new()));
        let replaced = table.by_kind[asked.kind()].insert(asked.bytes.into(), (known, bytes));
        table.bytes = table.bytes + bytes - replaced.as_ref().map_or(0, |(_, bytes)| *bytes);
        // The lock first, so that nobody waits while all that is freed.
        drop((table, full));
    }
}
