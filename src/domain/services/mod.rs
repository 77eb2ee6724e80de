//! The operations that the API and the workers ask for, built on the ports.

mod audit;
mod browse;
mod diagnosis;
mod front;
mod loader;
mod merchant;
mod order_finder;
mod order_watch;
mod orders;
mod sales;
mod writer;

pub use self::{
    audit::*, browse::*, diagnosis::*, front::*, loader::*, merchant::*, order_finder::*, order_watch::*, orders::*,
    sales::*, writer::*,
};
