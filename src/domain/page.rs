//! Keyset pages.

/// A list's total stops there.
pub const MOST_COUNTED: u64 = 10_000;

/// Where an item stands in a list: by `rank` where the list has one (a distance, a time), then by id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub rank: i64,
    pub id: i64,
}

impl Position {
    pub fn by_id(id: i64) -> Self {
        Self { rank: 0, id }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PageRequest {
    pub first: usize,
    pub after: Option<Position>,
}

impl PageRequest {
    /// One more than asked for, which tells whether another page follows.
    pub fn limit(&self) -> i64 {
        self.first as i64 + 1
    }

    /// The page, from up to `limit` items in order.
    pub fn fill<T>(&self, mut items: Vec<(Position, T)>) -> Page<T> {
        let has_next = items.len() > self.first;
        items.truncate(self.first);
        Page { items, has_next, has_previous: self.after.is_some() }
    }
}

pub struct Page<T> {
    pub items: Vec<(Position, T)>,
    pub has_next: bool,
    pub has_previous: bool,
}
