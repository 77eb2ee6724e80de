//! The exact causes of a `UserError`. Clients match on their names.

/// Why input was refused. docs/api.md explains each reason, and a test checks that it lists them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Reason {
    Blank,
    TooLong,
    TooMany,
    OutOfRange,
    CannotBeCleared,
    NotAnAddress,
    UnknownCurrency,
    TooManyDecimals,
    CurrenciesDiffer,
    EndsBeforeBeginning,
    ValidityEndsBeforeSale,
    EntriesOpenTooLate,
    DrawInThePast,
    AudienceRestrictsNobody,
    WaveOutsideSale,
    WavesExceedStock,
    OrdersDiffer,
    ShopNeeded,
    WrongAmount,
    MoreThanIsLeft,

    NoSuchShop,
    NoSuchShopType,
    NoSuchVoucher,
    NoSuchSale,
    NoSuchOrder,
    NoSuchCode,
    NoSuchEntry,
    #[strum(serialize = "NO_LONGER_A_BRANCH")]
    NoLongerABranch,

    KeyReused,
    ReferenceTaken,
    PaidUnderAnotherReference,
    RefundedAnotherAmount,

    AlreadyRedeemed,
    NotYetUsable,
    NoLongerUsable,
    SaleCalledOff,
    OrderCancelled,
    OrderExpired,
    OrderRefunded,
    OrderRejected,
    OrderPaid,
    OrderUnpaid,
    VoucherIsFree,
    ScanUndone,
    NotRedeemed,
    RedeemedAtAnotherTime,
    TooManyChanges,
    VoucherBlocked,
    ShopBlocked,
    HasSaleAlready,
    SaleHasBeenOpen,
    SaleNotPaused,
    StockBelowSold,
    DrawClosed,
    EntryHasWon,
    ShopHasVouchers,
    ShopTypeInUse,
    TooManyShopTypes,
    NoWebhook,
    BuyerHasPendingOrder,
    BuyerHasPayableOrder,
    BuyerHasUsableOrder,
    BuyerIsOwedRefund,
    BuyerIsWaiting,
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn the_manual_lists_them_all() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/api.md")).unwrap();
        let table = manual.split("### Reasons").nth(1).unwrap().split("\n#").next().unwrap();
        let listed = table.lines().filter_map(|row| row.split('|').nth(2)).skip(2).flat_map(|cell| cell.split(','));
        assert_eq!(Vec::from_iter(listed.map(str::trim)), Vec::from_iter(Reason::iter().map(<&str>::from)));
    }
}
