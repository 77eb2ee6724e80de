//! Checks a request and runs it. All transports go through here, so they share every limit.

mod collection;
mod demand;
mod documents;
mod operation;
mod validation;
mod values;

use std::sync::Arc;

pub use apollo_compiler::ast::OperationType;
use async_graphql::{Request, Response, ValidationMode, Variables};
use futures_util::{Stream, StreamExt};
use serde::Deserialize;

use self::{collection::DEEPEST_NESTING, demand::Demand, documents::Documents, operation::Bound};
use super::{
    Schema, Services,
    error::{ApiError, RequestError, present},
};
use crate::domain::caller::Caller;

/// A search costs as much as one field for this many rows.
const ROWS_PER_COST: u64 = 40;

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
    request: Request,
    pub kind: OperationType,
    cost: u64,
    pub demand: Demand,
    /// The most rows that its searches read.
    pub searched_rows: u64,
}

pub struct Engine {
    /// Only executes. All that it is given has been checked.
    schema: Schema,
    documents: Documents,
    services: Arc<Services>,
}

impl Engine {
    pub fn new(services: Arc<Services>) -> anyhow::Result<Self> {
        let schema = super::schema().validation_mode(ValidationMode::Fast).limit_recursive_depth(DEEPEST_NESTING);
        Ok(Self { schema: schema.data(services.clone()).finish(), documents: Documents::new()?, services })
    }

    pub fn prepare(&self, params: Params) -> Result<Prepared, RequestError> {
        let settings = &self.services.settings;
        let document = self.documents.get(params.query, params.extensions.as_ref(), settings)?;
        let name = params.operation_name.filter(|name| !name.is_empty());
        let operation = document.operation(name.as_deref())?;
        let Bound { document, mut cost, demand } =
            operation.bind(&self.documents.schema, params.variables, settings.max_value_depth)?;
        let mut searched_rows = 0;
        if demand.shop_searches + demand.voucher_searches > 0 {
            let sizes = self.services.catalogue.sizes();
            for (searches, rows) in [(demand.shop_searches, sizes.shops), (demand.voucher_searches, sizes.vouchers)] {
                // One search always fits, however large the catalogue.
                cost = cost.saturating_add(searches * (rows / ROWS_PER_COST).min(settings.max_cost / 2));
                searched_rows += searches * rows;
            }
        }
        let mut request = Request::new(String::new());
        request.set_parsed_query(document);
        let prepared = Prepared { request, kind: operation.kind, cost, demand, searched_rows };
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
        let mut response = self.schema.execute(prepared.on_behalf_of(caller)).await;
        present(&mut response.errors);
        response
    }

    pub fn subscribe(&self, prepared: Prepared, caller: Option<Caller>) -> impl Stream<Item = Response> + use<> {
        self.schema.execute_stream(prepared.on_behalf_of(caller)).map(|mut response| {
            present(&mut response.errors);
            response
        })
    }
}

impl Prepared {
    fn on_behalf_of(self, caller: Option<Caller>) -> Request {
        match caller {
            Some(caller) => self.request.data(caller),
            None => self.request,
        }
    }
}
