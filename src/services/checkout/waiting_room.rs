//! Bounds the purchases that wait for MySQL, so that those which the gate can answer always find a place.

use std::sync::Arc;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::domain::error::{Error, Result};

#[derive(Clone)]
pub struct WaitingRoom(Arc<Semaphore>);

impl WaitingRoom {
    /// Takes half of the places that purchases have.
    pub fn new(max_in_flight: usize) -> Self {
        Self(Arc::new(Semaphore::new(max_in_flight.div_ceil(2))))
    }

    pub fn enter(&self) -> Result<SemaphorePermit<'_>> {
        self.0.try_acquire().map_err(|_| Error::unavailable("The server", "half of max_in_flight waits for MySQL"))
    }
}
