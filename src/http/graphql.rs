//! /graphql, by the GraphQL over HTTP specification.
//!
//! async-graphql-poem's own endpoint has no limits, takes uploads, and runs mutations over GET.

use std::{net::IpAddr, sync::Arc, time::Instant};

use metrics::{Histogram, histogram};
use poem::{
    Endpoint, Request, Response,
    http::{HeaderValue, Method, header},
};

use super::{
    cors,
    guard::Guard,
    reply::{Answer, Format},
    request::{self, Payload},
    websocket,
};
use crate::{
    domain::caller::Caller,
    graphql::{ApiError, OperationType, Params, Prepared, RequestError},
};

pub struct GraphqlEndpoint {
    guard: Arc<Guard>,
    latency: Histogram,
}

impl Endpoint for GraphqlEndpoint {
    type Output = Response;

    async fn call(&self, mut request: Request) -> poem::Result<Response> {
        let is_get = request.method() == Method::GET;
        if is_get
            && request.headers().get(header::UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket"))
        {
            return Box::pin(websocket::upgrade(request, self.guard.clone())).await;
        }
        let (began, format) = (Instant::now(), Format::of(&request));
        let mut response = match request.method() == Method::OPTIONS {
            true => cors::preflight(&request),
            false => self.run(&mut request, format).await.unwrap_or_else(|error| format.refusal(error)),
        };
        if is_get {
            response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        }
        cors::grant(&mut response, &request, &self.guard.settings.cors_origins);
        self.latency.record(began.elapsed());
        Ok(response)
    }
}

impl GraphqlEndpoint {
    pub fn new(guard: Arc<Guard>) -> Self {
        Self { guard, latency: histogram!("flashgate_request_seconds") }
    }

    async fn run(&self, request: &mut Request, format: Format) -> Result<Response, RequestError> {
        let guard = &self.guard;
        // The body comes first: a refusal then keeps its connection.
        let body = match *request.method() {
            Method::POST => Some(request::read_body(request, &guard.settings).await?),
            Method::GET => None,
            _ => return Err(ApiError::Malformed(405, "Use GET or POST.".into()).into()),
        };
        let address = guard.address(request);
        let caller = guard.identify(request, address).await?;

        let payload = match &body {
            Some(body) => request::from_json(body, guard.settings.max_batch)?,
            None => request::from_query_string(request.uri().query().unwrap_or_default())?,
        };
        match payload {
            Payload::Single(params) => {
                let prepared = self.prepare(params, caller.as_ref(), address)?;
                if body.is_none() && prepared.kind == OperationType::Mutation {
                    return Err(ApiError::Malformed(405, "Send a mutation by POST.".into()).into());
                }
                Ok(format.answer(&guard.execute(prepared, caller).await?))
            }
            Payload::Batch(batch) => Ok(format.answer(&Box::pin(self.run_batch(batch, caller, address)).await?)),
        }
    }

    fn prepare(&self, params: Params, caller: Option<&Caller>, address: IpAddr) -> Result<Prepared, RequestError> {
        let prepared = self.guard.prepare(params, caller, address)?;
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
        address: IpAddr,
    ) -> Result<Vec<Answer>, RequestError> {
        let guard = &self.guard;
        (1..batch.len()).try_for_each(|_| guard.charge(caller.as_ref(), address))?;
        let mut checked = Vec::new();
        for params in batch {
            checked.push(self.prepare(params, caller.as_ref(), address));
        }
        guard.engine.check_totals(checked.iter().flatten())?;
        let mut answers = Vec::new();
        for operation in checked {
            answers.push(match operation {
                Ok(prepared) => guard
                    .execute(prepared, caller.clone())
                    .await
                    .map_or_else(|error| RequestError::from(error).into(), Answer::Ran),
                Err(error) => error.into(),
            });
        }
        Ok(answers)
    }
}
