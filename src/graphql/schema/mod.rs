//! The schema's types and their thin resolvers, with a module for each noun.
//!
//! The future of a root field is as large as that of the largest root field beside it, and is copied on every request.
//! So resolvers box their heavy calls.

pub mod books;
pub mod catalogue;
pub mod erasure;
pub mod money;
pub mod order;
pub mod page;
pub mod payload;
pub mod sale;
pub mod scalars;
pub mod system;
pub mod viewer;
pub mod webhooks;

use async_graphql::{MergedObject, MergedSubscription, SchemaBuilder};

/// Reads. A field is public unless it says who may ask.
#[derive(Default, MergedObject)]
pub struct Query(
    catalogue::shop::ShopQuery,
    catalogue::voucher::VoucherQuery,
    order::OrderQuery,
    sale::entry::EntryQuery,
    books::BooksQuery,
    viewer::ViewerQuery,
    system::SystemQuery,
);

/// Changes. Input that a person can correct is answered in `userErrors`.
#[derive(Default, MergedObject)]
pub struct Mutation(
    sale::seckill::SeckillMutation,
    catalogue::shop_type_changes::ShopTypeMutation,
    catalogue::shop_changes::ShopMutation,
    catalogue::voucher_changes::VoucherMutation,
    order::order_changes::OrderMutation,
    sale::entry_changes::EntryMutation,
    webhooks::WebhookMutation,
    erasure::ErasureMutation,
);

/// Live updates, over graphql-transport-ws.
#[derive(Default, MergedSubscription)]
pub struct Subscription(order::OrderSubscription, sale::updates::SaleSubscription, sale::entry::EntrySubscription);

pub type Schema = async_graphql::Schema<Query, Mutation, Subscription>;

pub fn schema() -> SchemaBuilder<Query, Mutation, Subscription> {
    Schema::build(Query::default(), Mutation::default(), Subscription::default())
}

pub fn sdl() -> String {
    schema().finish().sdl_with_options(
        async_graphql::SDLExportOptions::new().prefer_single_line_descriptions().use_space_ident().indent_width(2),
    )
}
