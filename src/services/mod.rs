//! What the API and the background loops do with the stores: one folder for each noun, with its loops.

pub mod audit;
pub mod books;
pub mod checkout;
pub mod eraser;
pub mod health;
pub mod line;
mod loops;
pub mod merchant;
pub mod monitor;
pub mod operations;
pub mod orders;
pub mod processes;
pub mod pruning;
pub mod sales;
pub mod sole_mode;
pub mod stamper;
pub mod storefront;
mod stores;
pub mod webhooks;

pub use self::{loops::Loops, stores::Stores};
