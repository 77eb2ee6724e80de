//! A voucher's history.

use async_graphql::{ID, SimpleObject};

use crate::{
    domain::{catalogue::history, page::Page},
    graphql::schema::{
        page::{PageInfo, Sorting},
        scalars::DateTime,
    },
};

/// One page of a voucher's history.
#[derive(SimpleObject)]
pub struct ChangeConnection {
    /// Newest first.
    nodes: Vec<Change>,
    /// How to get the next page.
    page_info: PageInfo,
}

/// One change of a voucher or its sale.
#[derive(SimpleObject)]
struct Change {
    /// When it was made.
    at: DateTime,
    /// The `sub` of the token.
    by: ID,
    /// The mutation's name, or `import`.
    action: String,
    /// Those that it gave another value.
    fields: Vec<ChangedField>,
}

/// A field of a voucher or its sale, with its values as text.
#[derive(SimpleObject)]
struct ChangedField {
    /// Such as `paused` or `validity.until`.
    name: String,
    /// Null if it had no value.
    before: Option<String>,
    /// Null if it was cleared.
    after: Option<String>,
}

impl From<Page<history::Change>> for ChangeConnection {
    fn from(page: Page<history::Change>) -> Self {
        let field = |history::ChangedField { name, before, after }| ChangedField { name, before, after };
        let change = |(_, history::Change { at, by, action, fields, .. })| Change {
            at: DateTime(at),
            by: by.into(),
            action,
            fields: fields.into_iter().map(field).collect(),
        };
        Self { page_info: Sorting::History.info(&page), nodes: page.items.into_iter().map(change).collect() }
    }
}
