//! Types and rules without I/O, and the `OrderQueue` trait. Imports no driver.

pub mod audience;
pub mod batcher;
pub mod books;
pub mod caller;
pub mod clock;
pub mod code;
pub mod draw;
pub mod entry;
pub mod error;
pub mod event;
pub mod fault;
pub mod ids;
pub mod input;
pub mod line;
pub mod line_check;
pub mod money;
pub mod offer;
pub mod order;
pub mod page;
pub mod place;
pub mod queue;
pub mod sale;
pub mod sale_input;
#[cfg(test)]
pub mod samples;
pub mod shop;
pub mod subject;
pub mod text;
pub mod transition;
pub mod turns;
pub mod uptime;
pub mod verdict;
pub mod voucher;
