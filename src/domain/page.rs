//! Keyset pagination: a page starts after the position of the previous page's last item, and not at an offset.

/// The total count of a list stops at this number.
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
    /// How many items to read: one more than was asked for, which tells whether another page follows.
    pub fn limit(&self) -> i64 {
        self.first as i64 + 1
    }

    /// Makes the page from up to `limit` sorted items.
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
