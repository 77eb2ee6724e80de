//! Draws and waiting lists: taking buyers into a line, serving it, and following it.

mod turns;
mod usher;
mod watch;

pub use self::{turns::Lines, usher::Usher, watch::EntryWatch};
