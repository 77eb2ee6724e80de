//! The API: thin resolvers, one file for each noun, and the engine that runs requests against them.
//!
//! Each root field's future is as large as its largest sibling's and is copied on every request,
//! so resolvers box their heavy calls.

mod books;
mod context;
mod engine;
mod entry;
mod entry_changes;
mod error;
mod footprint;
mod money;
mod offer;
mod order;
mod order_changes;
mod order_filter;
mod page;
mod payload;
mod sale;
mod sale_input;
mod scalars;
mod seckill;
mod shop;
mod shop_changes;
mod shop_type_changes;
mod system;
mod viewer;
mod voucher;
mod voucher_changes;
mod webhooks;

use async_graphql::{MergedObject, MergedSubscription, SchemaBuilder};

pub use self::{
    context::{NO_TOKEN, Services},
    engine::{BoundPurchase, Engine, OperationType, Params, Prepared},
    error::{ApiError, RequestError},
    footprint::{Footprint, Marks},
    order_filter::OrderFilter,
    seckill::Place,
};

/// Reads. A field is public unless it says who may ask.
#[derive(Default, MergedObject)]
struct Query(
    shop::ShopQuery,
    voucher::VoucherQuery,
    order::OrderQuery,
    entry::EntryQuery,
    books::BooksQuery,
    viewer::ViewerQuery,
    system::SystemQuery,
);

/// Changes. Input that a person can correct is answered in `userErrors`.
#[derive(Default, MergedObject)]
struct Mutation(
    seckill::SeckillMutation,
    shop_type_changes::ShopTypeMutation,
    shop_changes::ShopMutation,
    voucher_changes::VoucherMutation,
    order_changes::OrderMutation,
    entry_changes::EntryMutation,
    webhooks::WebhookMutation,
);

/// Live updates, over graphql-transport-ws.
#[derive(Default, MergedSubscription)]
struct Subscription(order::OrderSubscription, sale::SaleSubscription, entry::EntrySubscription);

type Schema = async_graphql::Schema<Query, Mutation, Subscription>;

fn schema() -> SchemaBuilder<Query, Mutation, Subscription> {
    Schema::build(Query::default(), Mutation::default(), Subscription::default())
}

pub fn sdl() -> String {
    schema().finish().sdl_with_options(
        async_graphql::SDLExportOptions::new().prefer_single_line_descriptions().use_space_ident().indent_width(2),
    )
}
