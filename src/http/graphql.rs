//! /graphql, by the GraphQL over HTTP specification.
//!
//! async-graphql-poem's own endpoint has no limits, takes uploads, and runs mutations over GET.

use std::{sync::Arc, time::Instant};

use metrics::{Histogram, histogram};
use poem::{
    Endpoint, Request, Response,
    http::{HeaderValue, Method, header},
};

use super::{
    cors,
    guard::Guard,
    rate_limit::{Meter, Rate},
    reply::{self, Answer, Format},
    request::{self, Payload},
    socket,
};
use crate::{
    domain::caller::Caller,
    graphql::{ApiError, BoundPurchase, OperationType, Params, Prepared, RequestError},
    kept::{Asked, Found, KeptAnswers, Known, KnownRequests, LARGEST_BYTES, trace},
};

pub struct GraphqlEndpoint {
    guard: Arc<Guard>,
    /// Requests seen before, by their bytes. Each leads to a compiled purchase or a kept answer, without being parsed
    /// again.
    known: KnownRequests<Arc<BoundPurchase>>,
    /// The kept answers, or `None` with the cache off.
    kept: Option<Arc<KeptAnswers>>,
    latency: Histogram,
}

impl Endpoint for GraphqlEndpoint {
    type Output = Response;

    async fn call(&self, request: Request) -> poem::Result<Response> {
        Ok(self.answer(request).await)
    }
}

impl GraphqlEndpoint {
    pub fn new(guard: Arc<Guard>, kept: Option<Arc<KeptAnswers>>) -> Self {
        Self { guard, kept, known: KnownRequests::new(), latency: histogram!("flashgate_request_seconds") }
    }

    async fn answer(&self, mut request: Request) -> Response {
        let is_get = request.method() == Method::GET;
        if is_get
            && request.headers().get(header::UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket"))
        {
            return Box::pin(socket::upgrade(request, self.guard.clone()))
                .await
                .unwrap_or_else(poem::Error::into_response);
        }
        let (began, format) = (Instant::now(), Format::of(&request));
        let mut response = match request.method() == Method::OPTIONS {
            true => cors::preflight(&request),
            false => self.run(&mut request, format).await.unwrap_or_else(|error| format.refusal(error)),
        };
        if is_get {
            response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
        }
        cors::grant(&mut response, &request, &self.guard.settings.cors_origins);
        self.latency.record(began.elapsed());
        response
    }

    async fn run(&self, request: &mut Request, format: Format) -> Result<Response, RequestError> {
        let guard = &self.guard;
        // Read the body before any other check, so that a refused request leaves its connection usable.
        let body = match *request.method() {
            Method::POST => Some(request::read_body(request, &guard.settings).await?),
            Method::GET => None,
            _ => return Err(ApiError::Malformed(405, "Use GET or POST.".into()).into()),
        };
        let address = guard.address(request);
        let caller = guard.identify(request, address).await?;
        let mut meter = guard.meter(caller.as_ref(), address);

        let query_string = request.uri().query().unwrap_or_default();
        let bytes = body.as_deref().unwrap_or(query_string.as_bytes());
        let asked = Asked { bytes, is_post: body.is_some(), has_token: caller.is_some() };
        let max_age = if body.is_none() && caller.is_none() { guard.settings.public_max_age_seconds } else { 0 };
        let respond = |json, is_shareable| match is_shareable && max_age > 0 {
            true => format.shared_answer(json, max_age, request),
            false => format.respond(json),
        };
        let mut _renewal = None;
        match (self.known.get(asked), &self.kept, &caller) {
            (Some(Known::Purchase(purchase)), _, Some(caller)) => {
                meter.operation(Rate::Buying)?;
                return Ok(format.respond(guard.purchase(&purchase, caller).await?.into()));
            }
            (Some(Known::Answer(last)), Some(kept), _) => {
                meter.advance(Rate::Other)?;
                match kept.offer(last, caller.as_ref(), || self.known.answer(asked)).await {
                    Found::Answer { body, is_public } => return Ok(respond(body, is_public)),
                    Found::Nothing(renewal) => _renewal = renewal,
                }
            }
            _ => {}
        }

        // Boxed, so that it does not enlarge the future of a known purchase or a kept answer, which return above.
        Box::pin(async {
            let payload = match &body {
                Some(body) => request::from_json(body, guard.settings.max_batch),
                None => request::from_query_string(query_string),
            };
            match payload.or_else(|error| meter.mistake().and(Err(error)))? {
                Payload::Single(params) => {
                    let is_repeatable = !params.persists_a_query();
                    let prepared = self.prepare(params, &mut meter)?;
                    if body.is_none() && prepared.kind == OperationType::Mutation {
                        return Err(ApiError::Malformed(405, "Send a mutation by POST.".into()).into());
                    }
                    if let Some((purchase, caller)) = prepared.purchase().zip(caller.as_ref()) {
                        if is_repeatable {
                            self.known.remember_purchase(asked, purchase.clone(), purchase.bytes(asked.bytes.len()));
                        }
                        return Ok(format.respond(guard.purchase(purchase, caller).await?.into()));
                    }
                    let has_time = !prepared.clock_keys.is_empty();
                    let (response, is_personal) = self.run_and_keep(prepared, caller, asked).await?;
                    Ok(respond(reply::json(&response), response.is_ok() && !has_time && !is_personal))
                }
                Payload::Batch(batch) => Ok(format.answer(&self.run_batch(batch, caller, &mut meter).await?)),
            }
        })
        .await
    }

    /// Runs an operation, and keeps its answer if it may be kept. The `bool` is true if the answer depends on who asks.
    async fn run_and_keep(
        &self,
        prepared: Prepared,
        caller: Option<Caller>,
        asked: Asked<'_>,
    ) -> Result<(async_graphql::Response, bool), ApiError> {
        let (budget, clock_keys) = (self.guard.engine.budget([&prepared]), prepared.clock_keys.clone());
        let Some(kept) = self.kept.as_ref().filter(|_| prepared.may_be_kept) else {
            let (response, reads) = trace(self.guard.execute(prepared, caller, &budget)).await;
            return Ok((response?, reads.is_personal()));
        };
        let (response, candidate) = kept.consider(self.guard.execute(prepared, caller.clone(), &budget)).await;
        let (response, is_personal) = (response?, candidate.reads.is_personal());
        if budget.bytes() < LARGEST_BYTES as u64
            && let Some(answer) = kept.keep(caller.as_ref(), candidate, &response, &clock_keys)
        {
            self.known.remember_answer(asked, answer);
        }
        Ok((response, is_personal))
    }

    fn prepare(&self, params: Params, meter: &mut Meter) -> Result<Prepared, RequestError> {
        let prepared = self.guard.prepare(params, meter)?;
        if prepared.kind == OperationType::Subscription {
            return Err(
                ApiError::BadRequest("Subscriptions need a WebSocket, with graphql-transport-ws.".into()).into()
            );
        }
        Ok(prepared)
    }

    /// Runs the operations in their order, once all have been checked.
    async fn run_batch(
        &self,
        batch: Vec<Params>,
        caller: Option<Caller>,
        meter: &mut Meter<'_>,
    ) -> Result<Vec<Answer>, RequestError> {
        let guard = &self.guard;
        let checked = Vec::from_iter(batch.into_iter().map(|params| self.prepare(params, meter)));
        // If one operation is over a rate limit, the whole batch is refused, unless that would also refuse a purchase.
        if checked.iter().flatten().all(|prepared| prepared.demand.purchases == 0) {
            let mut causes = checked.iter().filter_map(|operation| operation.as_ref().err()?.cause());
            if let Some(limited) = causes.rfind(|cause| matches!(cause, ApiError::RateLimited(_))) {
                return Err(limited.clone().into());
            }
        }
        guard.engine.check_totals(checked.iter().flatten())?;
        let (mut answers, budget) = (Vec::new(), guard.engine.budget(checked.iter().flatten()));
        for operation in checked {
            answers.push(match operation {
                Ok(prepared) => guard
                    .execute(prepared, caller.clone(), &budget)
                    .await
                    .map_or_else(|error| RequestError::from(error).into(), Answer::Ran),
                Err(error) => error.into(),
            });
        }
        Ok(answers)
    }
}
