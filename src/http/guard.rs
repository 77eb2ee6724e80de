//! What every operation passes before it runs, over HTTP and WebSocket alike.

use std::{net::IpAddr, sync::Arc};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::{
    auth::Auth,
    rate_limit::{RateLimits, client_address},
};
use crate::{
    config::Settings,
    domain::{caller::Caller, error::Error},
    graphql::{ApiError, Engine, Params, Prepared, RequestError, Services},
};

pub struct Guard {
    pub settings: Settings,
    pub auth: Auth,
    pub engine: Engine,
    rates: Option<RateLimits>,
    in_flight: Semaphore,
}

impl Guard {
    pub fn new(services: Arc<Services>) -> anyhow::Result<Self> {
        let settings = services.settings.clone();
        Ok(Self {
            auth: Auth::new(&settings)?,
            engine: Engine::new(services)?,
            rates: settings.rate_limit.then(|| RateLimits::new(&settings)),
            in_flight: Semaphore::new(settings.max_in_flight),
            settings,
        })
    }

    /// Refuses at once rather than queue: under overload, waiting only makes every answer late.
    pub fn enter(&self) -> Result<SemaphorePermit<'_>, ApiError> {
        self.in_flight.try_acquire().map_err(|_| Error::unavailable("The server", "max_in_flight is reached").into())
    }

    pub fn address(&self, request: &poem::Request) -> IpAddr {
        let peer = request.remote_addr().as_socket_addr().map_or(IpAddr::from([0; 4]), |peer| peer.ip());
        client_address(peer, request.headers(), &self.settings.trusted_proxies)
    }

    pub fn charge(&self, caller: Option<&Caller>, address: IpAddr) -> Result<(), ApiError> {
        self.rates.as_ref().map_or(Ok(()), |rates| rates.charge(caller, address))
    }

    /// The operation is charged for already. Each purchase after its first is charged here.
    pub fn prepare(&self, params: Params, caller: Option<&Caller>, address: IpAddr) -> Result<Prepared, RequestError> {
        let prepared = self.engine.prepare(params)?;
        (1..prepared.purchases).try_for_each(|_| self.charge(caller, address))?;
        Ok(prepared)
    }
}
