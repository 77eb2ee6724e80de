//! Draws and waiting lists: their entries, and serving them.

pub mod entries;
pub mod entry_rows;
pub mod gaps;
pub mod line_rows;
pub mod serve;
pub mod turns;
