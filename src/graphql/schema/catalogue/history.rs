//! A voucher's history.

use std::sync::Arc;

use async_graphql::{ID, Object};

use crate::{
    domain::catalogue::history,
    graphql::{
        budget::List,
        schema::{
            page::{connection, edge},
            scalars::DateTime,
        },
    },
};

connection!(ChangeConnection, ChangeEdge, Change, Arc<history::Change>);
edge!(ChangeEdge, Change);

pub struct Change(Arc<history::Change>);

impl From<Arc<history::Change>> for Change {
    fn from(change: Arc<history::Change>) -> Self {
        Self(change)
    }
}

/// One change of a voucher or its sale.
#[Object]
impl Change {
    /// When it was made.
    async fn at(&self) -> DateTime {
        DateTime(self.0.at)
    }

    /// Who made the change: the `sub` of their token.
    async fn by(&self) -> ID {
        self.0.by.as_str().into()
    }

    /// The mutation's name, or `import`.
    async fn action(&self) -> &str {
        &self.0.action
    }

    /// The fields whose values were changed.
    async fn fields(&self) -> List<ChangedField<'_>> {
        self.0.fields.iter().map(ChangedField).collect()
    }
}

struct ChangedField<'a>(&'a history::ChangedField);

/// A field of a voucher or its sale, with its values as text.
#[Object]
impl ChangedField<'_> {
    /// The field's name, such as `paused` or `validity.until`.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// The old value. Null if the field had none.
    async fn before(&self) -> Option<&str> {
        self.0.before.as_deref()
    }

    /// The new value. Null if the field was cleared.
    async fn after(&self) -> Option<&str> {
        self.0.after.as_deref()
    }
}
