//! The API: its schema, and the engine that runs requests against it.

mod budget;
mod context;
mod engine;
mod error;
mod schema;

use self::schema::{Schema, schema};
pub use self::{
    budget::Budget,
    context::{NO_TOKEN, Services},
    engine::{BoundPurchase, Engine, OperationType, Params, Prepared},
    error::{ApiError, RequestError},
    schema::{order::export_query::ExportQuery, sale::seckill::LanePermit, sdl},
};
