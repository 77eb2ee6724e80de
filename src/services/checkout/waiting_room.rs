//! A bulkhead: it limits the purchases that wait for MySQL, so that those which the gate can answer always find a
//! place.

use std::sync::Arc;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::domain::error::{Error, Result};

#[derive(Clone)]
pub struct WaitingRoom(Arc<Semaphore>);

impl WaitingRoom {
    /// The room holds half as many requests as the lane for purchases.
    pub fn new(max_in_flight: usize) -> Self {
        Self(Arc::new(Semaphore::new(max_in_flight.div_ceil(2))))
    }

    /// Takes a place until the permit is dropped. It fails at once if the room is full.
    pub fn enter(&self) -> Result<SemaphorePermit<'_>> {
        self.0.try_acquire().map_err(|_| Error::unavailable("The server", "half of max_in_flight waits for MySQL"))
    }
}
