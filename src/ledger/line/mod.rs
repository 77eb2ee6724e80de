//! Stores and serves lines, which are draws and waiting lists. `domain::line` has the rules and explains them.

pub mod entries;
pub mod entry_rows;
pub mod gaps;
pub mod line_rows;
pub mod serve;
pub mod turns;
