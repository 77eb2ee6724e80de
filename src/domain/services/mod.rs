//! The operations that the API and the workers ask for, built on the ports.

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
    browse::*, diagnosis::*, front::*, loader::*, merchant::*, order_finder::*, order_watch::*, orders::*, sales::*,
    writer::*,
};
