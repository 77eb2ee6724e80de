//! The checks that every operation passes, over HTTP and WebSocket alike: its token, its rate limit, and a place in a
//! lane.

use std::{net::IpAddr, sync::Arc};

use async_graphql::Response;
use poem::http::header::AUTHORIZATION;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    Server,
    auth::Auth,
    connections::proxies::{client_address, peer},
    rate_limit::{Meter, Rate, RateLimits},
};
use crate::{
    config::Settings,
    domain::{caller::Caller, error::Error, rights::Right},
    graphql::{
        ApiError, BoundPurchase, Budget, Engine, LanePermit, NO_TOKEN, OperationType, Params, Prepared, RequestError,
        Services,
    },
    telemetry::{request_id, with_request_id},
};

pub struct Guard {
    pub settings: Settings,
    pub auth: Auth,
    pub engine: Engine,
    rates: Option<RateLimits>,
    lanes: Lanes,
    pub server: Server,
}

/// Bulkheads for the requests in flight. Each lane has `max_in_flight` places, so that pages which wait for MySQL keep
/// out neither a buyer nor a pause.
struct Lanes {
    purchases: Arc<Semaphore>,
    /// Changes to shops, vouchers and sales, which may stop a sale, by callers with a known role.
    controls: Arc<Semaphore>,
    /// The other requests of callers with a known role.
    staff: Arc<Semaphore>,
    public: Arc<Semaphore>,
}

/// Takes a place in a lane, or refuses at once (load shedding). Under overload, queueing only makes every answer late.
fn enter(lane: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit, Error> {
    lane.clone().try_acquire_owned().map_err(|_| Error::unavailable("The server", "max_in_flight is reached"))
}

impl Guard {
    pub fn new(services: Arc<Services>, server: Server) -> anyhow::Result<Self> {
        let settings = services.settings.clone();
        let lane = || Arc::new(Semaphore::new(settings.max_in_flight));
        Ok(Self {
            auth: Auth::new(&settings)?,
            engine: Engine::new(services)?,
            rates: settings.rate_limit.then(|| RateLimits::new(&settings)),
            lanes: Lanes { purchases: lane(), controls: lane(), staff: lane(), public: lane() },
            server,
            settings,
        })
    }

    /// Runs a query or a mutation.
    pub async fn execute(
        self: &Arc<Self>,
        prepared: Prepared,
        caller: Option<Caller>,
        budget: &Arc<Budget>,
    ) -> Result<Response, ApiError> {
        let has_known_role = caller.as_ref().is_some_and(Caller::has_known_role);
        if !(has_known_role && prepared.kind == OperationType::Mutation) {
            return self.execute_in_lane(prepared, caller, budget).await;
        }
        // A mutation by a known role runs in its own task. It goes on if the client hangs up, so that what it commits
        // is also announced and logged.
        let (guard, budget, (_, tracked)) = (self.clone(), budget.clone(), self.server.keep_running());
        let work = async move { (Box::pin(guard.execute_in_lane(prepared, caller, &budget)).await, tracked).0 };
        tokio::spawn(with_request_id(request_id(), work)).await.map_err(Error::internal)?
    }

    /// Runs a compiled purchase, without executing GraphQL, and gives the JSON of its answer.
    pub async fn purchase(&self, purchase: &Arc<BoundPurchase>, caller: &Caller) -> Result<Vec<u8>, ApiError> {
        let mut place = Some(enter(&self.lanes.purchases)?);
        Ok(self.engine.purchase(purchase, caller, || drop(place.take())).await)
    }

    async fn execute_in_lane(
        &self,
        prepared: Prepared,
        caller: Option<Caller>,
        budget: &Arc<Budget>,
    ) -> Result<Response, ApiError> {
        let (demand, has_known_role) = (&prepared.demand, caller.as_ref().is_some_and(Caller::has_known_role));
        let lane = match (demand.purchases, demand.controls, demand.other_roots) {
            (1.., 0, 0) => &self.lanes.purchases,
            (0, 1.., 0) if has_known_role => &self.lanes.controls,
            _ if has_known_role => &self.lanes.staff,
            _ => &self.lanes.public,
        };
        let place = LanePermit::new(enter(lane)?);
        Ok(self.engine.execute(prepared, caller, &place, budget).await)
    }

    /// Checks the token if there is one. A bad token counts against the rate limit of the address.
    pub async fn identify(&self, request: &poem::Request, address: IpAddr) -> Result<Option<Caller>, ApiError> {
        let Some(value) = request.headers().get(AUTHORIZATION).filter(|value| !value.is_empty()) else {
            return Ok(None);
        };
        let caller = self.auth.authenticate(value.as_bytes()).await;
        caller.map(Some).or_else(|error| self.meter(None, address).mistake().and(Err(error)))
    }

    pub async fn require_admin(&self, request: &poem::Request) -> Result<(), ApiError> {
        let caller = self.identify(request, self.address(request)).await?.ok_or(NO_TOKEN)?;
        caller.may_everywhere(Right::Administer).then_some(()).ok_or(Right::Administer.into())
    }

    pub fn address(&self, request: &poem::Request) -> IpAddr {
        client_address(peer(request), request.headers(), &self.settings.trusted_proxies)
    }

    pub fn meter(&self, caller: Option<&Caller>, address: IpAddr) -> Meter<'_> {
        self.rates.as_ref().map(|rates| rates.meter(caller, address)).unwrap_or_default()
    }

    /// Parses and checks an operation, and charges it to the sender's rate limit.
    pub fn prepare(&self, params: Params, meter: &mut Meter) -> Result<Prepared, RequestError> {
        let before_parsing = |may_buy| meter.advance(if may_buy { Rate::Buying } else { Rate::Other });
        let prepared = self.engine.prepare(params, before_parsing).or_else(|error| {
            meter.mistake()?;
            Err(error)
        })?;
        match prepared.demand.purchases {
            0 => meter.operation(Rate::Other)?,
            purchases => (0..purchases).try_for_each(|_| meter.operation(Rate::Buying))?,
        }
        meter.search(prepared.searched_rows)?;
        Ok(prepared)
    }
}
