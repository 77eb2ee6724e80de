//! Every field and argument that the engine knows by its name. A test checks that each is in the schema.

macro_rules! names {
    ($($constant:ident = $ty:ident . $field:ident $(($argument:ident))?,)+) => {
        $(pub const $constant: &str = names!(@last $field $($argument)?);)+

        #[test]
        fn all_are_in_the_schema() {
            let schema = super::validation::schema().unwrap();
            for coordinate in [$(concat!(stringify!($ty), ".", stringify!($field) $(, "(", stringify!($argument), ":)")?)),+] {
                let parsed: apollo_compiler::coordinate::SchemaCoordinate = coordinate.parse().unwrap();
                assert!(parsed.lookup(&schema).is_ok(), "{coordinate}");
            }
        }
    };
    (@last $field:ident) => { stringify!($field) };
    (@last $field:ident $argument:ident) => { stringify!($argument) };
}

names! {
    SECKILL = Mutation.seckill,
    JOIN_LINE = Mutation.joinLine,
    UPDATE_SHOP = Mutation.updateShop,
    UPDATE_SALE = Mutation.updateSale,
    UPDATE_VOUCHER = Mutation.updateVoucher,
    CANCEL_SALE = Mutation.cancelSale,
    SHOP = Query.shop,
    SHOPS = Query.shops,
    SHOP_TYPES = Query.shopTypes,
    VOUCHER = Query.voucher,
    VOUCHERS = Query.vouchers,
    SERVER_TIME = Query.serverTime,
    NODES = ShopConnection.nodes,
    EDGES = ShopConnection.edges,
    FIRST = Query.shops(first),
    FILTER = Query.shops(filter),
    VOUCHER_ID = Mutation.seckill(voucherId),
    AWAIT_CONFIRMATION = Mutation.seckill(awaitConfirmation),
    QUANTITY = Mutation.seckill(quantity),
    AFTER = Mutation.seckill(after),
    NAME = ShopFilter.name,
    NEAR = ShopFilter.near,
    WITHIN_METERS = NearInput.withinMeters,
    SHOP_ID = VoucherFilter.shopId,
    IDS = VoucherFilter.ids,
    ORDER_BY = Query.vouchers(orderBy),
    TITLE = VoucherFilter.title,
    OUTCOME = SeckillPayload.outcome,
    ORDER = SeckillPayload.order,
    ORDERS = SeckillPayload.orders,
    MY_ENTRY = Voucher.myEntry,
    ID = Order.id,
    STATUS = Order.status,
    BUYER_ID = Order.buyerId,
    CREATED_AT = Order.createdAt,
    PAY_BY = Order.payBy,
    CODE = Order.code,
}
