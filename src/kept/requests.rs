//! Maps the exact bytes of a request to its compiled purchase or kept answer, since a whole crowd sends the same bytes.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;

use super::answers::Kept;

/// The most memory that the table takes. A full table is emptied, which costs each request one more run.
const CAPACITY_BYTES: usize = 16 << 20;
/// A purchase or an answer that takes more memory than this is not remembered.
pub const LARGEST_BYTES: usize = 512 << 10;

/// What is remembered for a request. `P` is a compiled purchase, which is ready to be made for any buyer.
#[derive(Clone)]
pub enum Known<P> {
    Purchase(P),
    Answer(Arc<Kept>),
}

/// The key under which a request is remembered.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    /// A POST's body, or a GET's query string.
    pub bytes: &'a [u8],
    /// Part of the key, since the same bytes mean one thing as a body and another as a query string.
    pub is_post: bool,
    /// Part of the key, since all callers with a token may share one answer, and all without one another.
    pub has_token: bool,
}

impl Asked<'_> {
    fn kind(self) -> usize {
        usize::from(self.is_post) * 2 + usize::from(self.has_token)
    }
}

pub struct KnownRequests<P>(RwLock<Table<P>>);

/// From a request's bytes to what is remembered for it, and the memory that this takes.
type Entries<P> = HashMap<Box<[u8]>, (Known<P>, usize)>;

struct Table<P> {
    /// One map for each `Asked::kind`: GET or POST, with or without a token.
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
        // The lock is dropped first, so that nobody waits while the old table is freed.
        drop((table, full));
    }
}
