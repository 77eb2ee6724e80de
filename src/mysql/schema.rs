//! diesel's description of the tables that migrations/ creates. It leaves out the columns that only SQL text uses.

// Named counters: the last id given out for each catalogue table, the counts of imports and of the ids that they
// skipped, and the marks of `mysql::marks`.
diesel::table! {
    id_counters (name) {
        name -> Text,
        last_id -> BigInt,
    }
}

diesel::table! {
    shop_types (id) {
        id -> BigInt,
        name -> Text,
        icon -> Nullable<Text>,
        position -> Integer,
    }
}

diesel::table! {
    shops (id) {
        id -> BigInt,
        name -> Text,
        type_id -> Nullable<BigInt>,
        address -> Text,
        area -> Nullable<Text>,
        longitude -> Nullable<Double>,
        latitude -> Nullable<Double>,
        images -> Text,
        open_hours -> Nullable<Text>,
        average_price -> Nullable<Text>,
        average_currency -> Nullable<Text>,
        rating -> Nullable<Double>,
        search_name -> Binary,
        blocked -> Bool,
    }
}

// The blocked shops whose vouchers may not all be blocked yet.
diesel::table! {
    shop_blocks (shop_id) {
        shop_id -> BigInt,
        blocked_by -> Binary,
    }
}

diesel::table! {
    vouchers (id) {
        id -> BigInt,
        shop_id -> BigInt,
        title -> Text,
        subtitle -> Nullable<Text>,
        rules -> Nullable<Text>,
        price -> Text,
        value -> Text,
        currency -> Text,
        listed -> Bool,
        usable_from -> Nullable<Datetime>,
        usable_until -> Nullable<Datetime>,
        usable_days -> Nullable<Integer>,
        search_name -> Binary,
        also_at -> Nullable<Text>,
        blocked -> Bool,
        extensions -> Nullable<Text>,
        images -> Nullable<Text>,
    }
}

// A copy of each sale's waves, so that lists can sort by the next one.
diesel::table! {
    sale_waves (sale_id, comes_at) {
        sale_id -> BigInt,
        comes_at -> Datetime,
        next_from -> Datetime,
        withheld -> BigInt,
    }
}

// The shops that take, or once took, a voucher with branches.
diesel::table! {
    voucher_shops (shop_id, voucher_id) {
        shop_id -> BigInt,
        voucher_id -> BigInt,
        is_current -> Bool,
    }
}

// Each voucher's history of edits.
diesel::table! {
    voucher_changes (id) {
        id -> BigInt,
        voucher_id -> BigInt,
        changed_at -> Datetime,
        changed_by -> Binary,
        action -> Text,
        fields -> Text,
    }
}

// The offers that edits have replaced. `through` is the last time at which an order got that offer.
diesel::table! {
    past_offers (voucher_id, version) {
        voucher_id -> BigInt,
        through -> Datetime,
        offer -> Text,
        version -> Integer,
    }
}

// The idempotency keys of created shop types, shops and vouchers. `kind` is the item's table.
diesel::table! {
    creation_keys (kind, shop_id, idempotency_key) {
        shop_id -> BigInt,
        kind -> Text,
        idempotency_key -> Binary,
        input_digest -> Nullable<Binary>,
        id -> BigInt,
    }
}

diesel::table! {
    sales (voucher_id) {
        voucher_id -> BigInt,
        stock -> Integer,
        released -> BigInt,
        begins_at -> Datetime,
        ends_at -> Datetime,
        paused -> Bool,
        listed -> Bool,
        version -> BigInt,
        recorded -> BigInt,
        checksum -> BigInt,
        rejected -> BigInt,
        was_open -> Bool,
        changed_at -> Datetime,
        retired -> Bool,
        cut_off -> Nullable<Datetime>,
        lined -> Bool,
        line -> Nullable<Text>,
        called_off_at -> Nullable<Datetime>,
        shop_id -> BigInt,
        amount -> Text,
        currency -> Text,
        offer_version -> Integer,
        waves -> Nullable<Text>,
        per_buyer -> Integer,
        retries -> Integer,
        sold_out_at -> Nullable<Datetime>,
        details -> Nullable<Text>,
        pruning -> Unsigned<TinyInt>,
    }
}

diesel::table! {
    draw_seeds (voucher_id) {
        voucher_id -> BigInt,
        seed -> Binary,
    }
}

// The buyers' places in lines.
diesel::table! {
    entries (voucher_id, id) {
        voucher_id -> BigInt,
        id -> BigInt,
        buyer_id -> Binary,
        line_rank -> Binary,
        status -> Text,
        number -> Nullable<BigInt>,
        created_at -> Datetime,
    }
}

// The places in lines that buyers have left.
diesel::table! {
    line_gaps (voucher_id, line_rank, entry_id) {
        voucher_id -> BigInt,
        line_rank -> Binary,
        entry_id -> BigInt,
    }
}

diesel::table! {
    orders (id) {
        id -> BigInt,
        voucher_id -> BigInt,
        buyer_id -> Binary,
        status -> Text,
        created_at -> Datetime,
        confirmed_at -> Datetime,
        updated_at -> Datetime,
        pay_by -> Nullable<Datetime>,
        code -> Nullable<Text>,
        paid_at -> Nullable<Datetime>,
        payment_reference -> Nullable<Binary>,
        redeemed_at -> Nullable<Datetime>,
        redemption_key -> Nullable<Binary>,
        redeemed_by -> Nullable<Binary>,
        shop_id -> BigInt,
        amount -> Text,
        currency -> Text,
        offer_version -> Integer,
        number -> Unsigned<TinyInt>,
        redeemed_shop_id -> Nullable<BigInt>,
        refunded_amount -> Text,
        extended_until -> Nullable<Datetime>,
    }
}

// Each order's amendments and refused payments.
diesel::table! {
    order_journal (order_id, place) {
        order_id -> BigInt,
        place -> Integer,
        kind -> Text,
        happened_at -> Nullable<Datetime>,
        done_by -> Nullable<Binary>,
        amount -> Nullable<Text>,
        currency -> Nullable<Text>,
        reference -> Nullable<Binary>,
        reason -> Nullable<Binary>,
        usable_until -> Nullable<Datetime>,
        scanned_at -> Nullable<Datetime>,
        scanned_in -> Nullable<BigInt>,
        scan_key -> Nullable<Binary>,
        scanned_by -> Nullable<Binary>,
    }
}

// Who has scanned codes of which voucher.
diesel::table! {
    scanners (scanned_by, voucher_id) {
        scanned_by -> Binary,
        voucher_id -> BigInt,
    }
}

diesel::table! {
    rejected_orders (id, voucher_id, buyer_id) {
        id -> BigInt,
        voucher_id -> BigInt,
        buyer_id -> Binary,
        reason -> Text,
        updated_at -> Datetime,
    }
}

// The queue messages that could not be read as orders.
diesel::table! {
    unreadable_messages (digest) {
        digest -> Binary,
        message -> Binary,
        reason -> Text,
        created_at -> Datetime,
    }
}

// The erasures whose traces are not all cleared yet.
diesel::table! {
    erasures (alias) {
        alias -> Binary,
        buyer_id -> Binary,
        asked_at -> Datetime,
    }
}

// What each import has brought, so that a second run can tell what was renamed or deleted since.
diesel::table! {
    imported_items (kind, id) {
        kind -> Text,
        id -> BigInt,
        source -> Text,
        label -> Text,
    }
}

// The cache items that changes have outdated, until they are evicted.
diesel::table! {
    outdated_items (id) {
        id -> BigInt,
        kind -> Text,
        subject -> BigInt,
    }
}

// One row, which API processes stamp while they can take payments.
diesel::table! {
    uptime (id) {
        id -> TinyInt,
        stamped_at -> Nullable<Datetime>,
        serving_since -> Nullable<Datetime>,
        outage_from -> Nullable<Datetime>,
        newest_stamp -> Nullable<Datetime>,
    }
}

// The times that MySQL went back. `voucher_id` is 0 if only a lost uptime stamp showed it.
diesel::table! {
    setbacks (voucher_id, noticed_at) {
        voucher_id -> BigInt,
        noticed_at -> Datetime,
        missing_from -> Datetime,
        restored -> BigInt,
        lost -> BigInt,
    }
}

// The outbox for webhooks. Each row holds a list of events.
diesel::table! {
    events (id) {
        id -> BigInt,
        kind -> Text,
        size -> Integer,
        payload -> Binary,
        happened_at -> Datetime,
        state -> Text,
        asked_at -> Datetime,
        attempts -> Integer,
        due_at -> Datetime,
        claim -> Nullable<BigInt>,
    }
}

// One row, about the workers that send webhooks.
diesel::table! {
    webhooks (id) {
        id -> TinyInt,
        since -> Datetime,
        seen_at -> Datetime,
        kinds -> Text,
        last_error -> Nullable<Text>,
    }
}

diesel::joinable!(sales -> vouchers (voucher_id));
diesel::joinable!(entries -> sales (voucher_id));
diesel::allow_tables_to_appear_in_same_query!(vouchers, past_offers, sales, orders, entries, voucher_shops);
