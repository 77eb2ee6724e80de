//! Checks a request and runs it. All transports go through here, so they share every limit.

mod collection;
mod demand;
mod documents;
mod operation;
mod purchase;
mod validation;
mod values;

use std::sync::Arc;

pub use apollo_compiler::ast::OperationType;
use async_graphql::{Name, Request, Response, ValidationMode, Variables};
use futures_util::{Stream, StreamExt};
use metrics::{Counter, counter};
use serde::Deserialize;

use self::{
    collection::DEEPEST_NESTING,
    demand::Demand,
    documents::{Compiled, Documents},
    operation::Bound,
};
use super::{
    Footprint, Schema, Services,
    error::{ApiError, RequestError, present},
    seckill::{Decided, buy},
};
use crate::domain::{caller::Caller, ids::VoucherId};

/// A search costs as much as one field for this many rows.
const ROWS_PER_COST: u64 = 40;
const CACHED_ROOTS: [&str; 5] = ["shop", "shopTypes", "voucher", "serverTime", "__typename"];

/// A request as the client has sent it.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub query: Option<String>,
    pub operation_name: Option<String>,
    #[serde(default)]
    pub variables: Variables,
    pub extensions: Option<serde_json::Map<String, serde_json::Value>>,
}

/// A request that has passed every check.
pub struct Prepared {
    /// Its root fields that are `serverTime`.
    pub clock_keys: Vec<Name>,
    /// Whether all its root fields read through the cache.
    pub is_cached: bool,
    work: Work,
    pub kind: OperationType,
    cost: u64,
    pub demand: Demand,
    /// The most rows that its searches read.
    pub searched_rows: u64,
}

impl Prepared {
    /// Has the resolvers note what they read.
    pub fn trace(&mut self) -> Arc<Footprint> {
        let footprint = Arc::<Footprint>::default();
        if let Work::General(request) = &mut self.work {
            request.data.insert(footprint.clone());
        }
        footprint
    }
}

enum Work {
    General(Box<Request>),
    Purchase { compiled: Arc<Compiled>, variables: Variables, voucher: VoucherId },
}

pub struct Engine {
    /// Only executes. All that it is given has been checked.
    schema: Schema,
    documents: Documents,
    services: Arc<Services>,
    compiled_answers: Counter,
}

impl Engine {
    pub fn new(services: Arc<Services>) -> anyhow::Result<Self> {
        let schema = super::schema().validation_mode(ValidationMode::Fast).limit_recursive_depth(DEEPEST_NESTING);
        Ok(Self {
            schema: schema.data(services.clone()).finish(),
            documents: Documents::new()?,
            services,
            compiled_answers: counter!("flashgate_compiled_purchases_total"),
        })
    }

    pub fn prepare(&self, params: Params) -> Result<Prepared, RequestError> {
        let settings = &self.services.settings;
        let document = self.documents.get(params.query, params.extensions.as_ref(), settings)?;
        let name = params.operation_name.filter(|name| !name.is_empty());
        let (compiled, schema, mut variables) =
            (document.operation(name.as_deref())?, &self.documents.schema, params.variables);
        let operation = &compiled.operation;
        operation.coerce(schema, &mut variables, settings.max_value_depth)?;
        let (work, mut cost, demand) =
            match compiled.purchase.as_ref().and_then(|it| Some((it.voucher(operation, schema, &variables)?, it.cost)))
            {
                Some((voucher, cost)) => (
                    Work::Purchase { compiled: compiled.clone(), variables, voucher },
                    cost,
                    Demand { purchases: 1, ..Demand::default() },
                ),
                None => {
                    let Bound { request, cost, demand } = operation.bind(schema, variables)?;
                    (Work::General(request), cost, demand)
                }
            };
        let mut searched_rows = 0;
        if demand.shop_searches + demand.voucher_searches > 0 {
            let sizes = self.services.catalogue.sizes();
            for (searches, rows) in [(demand.shop_searches, sizes.shops), (demand.voucher_searches, sizes.vouchers)] {
                // One search always fits, however large the catalogue.
                cost = cost.saturating_add(searches * (rows / ROWS_PER_COST).min(settings.max_cost / 2));
                searched_rows += searches * rows;
            }
        }
        let roots = || operation.fields.iter().map(|field| (&field.key, field.name.as_str()));
        let clock_keys = roots().filter(|(_, name)| *name == "serverTime").map(|(key, _)| key.clone()).collect();
        let is_cached = operation.kind == OperationType::Query && roots().all(|(_, name)| CACHED_ROOTS.contains(&name));
        let prepared = Prepared { clock_keys, is_cached, work, kind: operation.kind, cost, demand, searched_rows };
        self.check_totals(std::iter::once(&prepared))?;
        Ok(prepared)
    }

    /// A batch has the same allowance as a single operation.
    pub fn check_totals<'a>(&self, batch: impl Iterator<Item = &'a Prepared> + Clone) -> Result<(), ApiError> {
        let settings = &self.services.settings;
        let cost = batch.clone().fold(0, |sum: u64, it| sum.saturating_add(it.cost));
        if cost > settings.max_cost {
            let most = settings.max_cost;
            return Err(ApiError::BadRequest(format!(
                "The request costs {cost}, and max_cost is {most}. Ask for smaller pages, or fewer searches."
            )));
        }
        if batch.map(|it| it.demand.purchases).sum::<usize>() > settings.max_purchases {
            return Err(ApiError::BadRequest(format!(
                "The request holds more than {} purchases (max_purchases).",
                settings.max_purchases
            )));
        }
        Ok(())
    }

    pub async fn execute(&self, prepared: Prepared, caller: Option<Caller>) -> Response {
        let mut decided = None;
        if let (Work::Purchase { compiled, voucher, .. }, Some(caller)) = (&prepared.work, &caller) {
            let attempt = buy(&self.services, *voucher, caller).await;
            if let Some(data) =
                compiled.purchase.as_ref().zip(attempt.as_ref().ok()).and_then(|(shape, it)| shape.answer(it))
            {
                self.compiled_answers.increment(1);
                return Response::new(data);
            }
            decided = Some(Decided(attempt));
        }
        // Boxed, so that it does not enlarge a purchase's future.
        Box::pin(async move {
            let mut response = match (self.request(prepared, caller), decided) {
                (Ok(request), Some(decided)) => self.schema.execute(request.data(decided)).await,
                (Ok(request), None) => self.schema.execute(request).await,
                (Err(error), _) => Response::from_errors(error.0),
            };
            present(&mut response.errors);
            response
        })
        .await
    }

    pub fn subscribe(
        &self,
        prepared: Prepared,
        caller: Option<Caller>,
    ) -> Result<impl Stream<Item = Response> + use<>, RequestError> {
        Ok(self.schema.execute_stream(self.request(prepared, caller)?).map(|mut response| {
            present(&mut response.errors);
            response
        }))
    }

    fn request(&self, prepared: Prepared, caller: Option<Caller>) -> Result<Request, RequestError> {
        let request = match prepared.work {
            Work::General(request) => request,
            Work::Purchase { compiled, variables, .. } => {
                compiled.operation.bind(&self.documents.schema, variables)?.request
            }
        };
        Ok(caller.into_iter().fold(*request, Request::data))
    }
}
