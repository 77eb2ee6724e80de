//! Whole answers, kept as bytes for all callers who would get the same. A crowd on a sale's page then runs no GraphQL.
//!
//! Say a page asks for a voucher, its sale and `myOrder`.
//!
//! 1. The first request runs, and the stores note what it reads (`reads`): voucher 7, sale 7, and that its caller has
//!    no order there.
//! 2. Its answer is kept (`answers`) under the bytes of the request (`requests`).
//! 3. The next caller gets those bytes if the answer is not too old (`period`), if this process has changed nothing
//!    that it read (`changes`), and if that caller has no order there either (`absence`).

mod absence;
mod answers;
mod changes;
mod period;
mod reads;
mod requests;

pub use self::{
    absence::{Absence, Buyers},
    answers::{Body, Found, KeptAnswers},
    changes::{Changes, Topic},
    period::fresh_until,
    reads::{note, note_topic, trace},
    requests::{Asked, Known, KnownRequests, LARGEST_BYTES},
};
