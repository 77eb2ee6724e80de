import type { ProblemFragment } from "../../generated/graphql";
import { t } from "../i18n";

/** What an error says besides its reason. `id` is the order or the voucher that it names. */
type Details = { id: string } & Partial<Pick<ProblemFragment, "field" | "least" | "most">>;

/** Every `UserError.reason` of docs/api.md. */
export const REASONS: Record<string, (details: Details) => string> = {
  BLANK: () => t("Fill this in."),
  TOO_LONG: ({ most }) => (most ? t("Use at most {most, number} characters.", { most }) : t("This is too long.")),
  TOO_MANY: ({ most }) => (most ? t("Give at most {most, number}.", { most }) : t("These are too many.")),
  OUT_OF_RANGE: wordRange,
  CANNOT_BE_CLEARED: () => t("This cannot be left empty."),
  NOT_AN_ADDRESS: () => t("A picture needs an address without spaces, which begins with https://, http:// or /."),
  UNKNOWN_CURRENCY: () => t("This is no currency code. Use one such as EUR."),
  TOO_MANY_DECIMALS: () => t("The currency has fewer decimal places."),
  CURRENCIES_DIFFER: () => t("The price and the value need one currency."),
  ENDS_BEFORE_BEGINNING: () => t("The end must come after the beginning."),
  VALIDITY_ENDS_BEFORE_SALE: () => t("Codes must stay usable until the sale ends."),
  ENTRIES_OPEN_TOO_LATE: () => t("Entries must open before the sale begins."),
  DRAW_IN_THE_PAST: () => t("The sale must begin in the future, so that buyers can enter its draw."),
  AUDIENCE_RESTRICTS_NOBODY: () =>
    t("The sale would be for everybody from its start. Choose a later time, or no role."),
  WAVE_OUTSIDE_SALE: () => t("Each wave must come after the sale begins, and before it ends. The start needs no wave."),
  WAVES_EXCEED_STOCK: () => t("The waves hold more than the stock, which includes them."),
  ORDERS_DIFFER: () => t("The orders must be of one buyer in one sale."),
  SHOP_NEEDED: () => t("Choose the shop that this till stands in."),
  WRONG_AMOUNT: () => t("That is not the sum to collect."),
  MORE_THAN_IS_LEFT: () => t("That is more than is left to refund."),
  NO_SUCH_SHOP: () => t("There is no such shop."),
  NO_SUCH_SHOP_TYPE: () => t("There is no such shop type."),
  NO_SUCH_VOUCHER: () => t("There is no such voucher."),
  NO_SUCH_SALE: () => t("The voucher has no sale."),
  NO_SUCH_ORDER: () => t("There is no such order."),
  NO_SUCH_CODE: () => t("No order of this shop has that code."),
  NO_SUCH_ENTRY: () => t("You are not in this line."),
  NO_LONGER_A_BRANCH: () => t("This shop no longer takes that voucher."),
  KEY_REUSED: () => t("An earlier attempt has made this already."),
  REFERENCE_TAKEN: () => t("This reference has paid another order."),
  PAID_UNDER_ANOTHER_REFERENCE: () => t("The order has been paid under another reference."),
  REFUNDED_ANOTHER_AMOUNT: () => t("This reference has refunded another amount."),
  ALREADY_REDEEMED: () => t("The code has been used."),
  NOT_YET_USABLE: () => t("The code cannot be used yet."),
  NO_LONGER_USABLE: () => t("The time to use the code has passed."),
  SALE_CALLED_OFF: () => t("The sale was called off."),
  ORDER_CANCELLED: () => t("The order was cancelled."),
  ORDER_EXPIRED: () => t("The time to pay ran out."),
  ORDER_REFUNDED: () => t("The order has been refunded."),
  ORDER_REJECTED: () => t("The order was never confirmed."),
  ORDER_PAID: () => t("The order has been paid, so it can only be refunded."),
  ORDER_UNPAID: () => t("The order has not been paid."),
  VOUCHER_IS_FREE: () => t("The voucher is free."),
  SCAN_UNDONE: () => t("This scan has been undone. Scan the code anew."),
  NOT_REDEEMED: () => t("There is no scan to undo."),
  REDEEMED_AT_ANOTHER_TIME: () => t("The code has been scanned again since."),
  TOO_MANY_CHANGES: () => t("This has been done too often."),
  VOUCHER_BLOCKED: () => t("An admin has blocked this voucher, so it cannot be listed or deleted."),
  SHOP_BLOCKED: () => t("An admin has blocked this shop, so none of its vouchers can be listed."),
  HAS_SALE_ALREADY: () => t("The voucher has a sale already."),
  SALE_HAS_BEEN_OPEN: () =>
    t(
      "The sale has been open or has entrants. So its price is fixed, its limits can only rise, and it cannot be deleted.",
    ),
  SALE_NOT_PAUSED: () => t("Pause the sale before lowering its stock."),
  STOCK_BELOW_SOLD: () => t("More units are sold, promised or held in waves than that."),
  DRAW_CLOSED: () => t("The draw has closed, so the beginning cannot move."),
  ENTRY_HAS_WON: () => t("You have won already. Give up the order instead."),
  SHOP_HAS_VOUCHERS: () => t("The shop has vouchers, takes those of a chain, or has scanned one."),
  SHOP_TYPE_IN_USE: () => t("Shops still have this type."),
  TOO_MANY_SHOP_TYPES: () => t("There is no room for more shop types."),
  NO_WEBHOOK: () => t("No worker has sent webhooks yet."),
  BUYER_HAS_PENDING_ORDER: ({ id }) => t("Order {id} is still pending.", { id }),
  BUYER_HAS_PAYABLE_ORDER: ({ id }) => t("Order {id} can still be paid.", { id }),
  BUYER_HAS_USABLE_ORDER: ({ id }) => t("The code of order {id} can still be used.", { id }),
  BUYER_IS_OWED_REFUND: ({ id }) => t("Order {id} must be refunded, since its sale was called off.", { id }),
  BUYER_IS_WAITING: ({ id }) => t("The buyer waits in the line of voucher {id}.", { id }),
};

function wordRange({ field, least, most }: Details): string {
  if (least != null && most != null) return t("Must be from {least, number} to {most, number}.", { least, most });
  if (least != null) return t("Must be at least {least, number}.", { least });
  if (most != null) return t("Must be at most {most, number}.", { most });
  if (field?.at(-1) === "amount") return t("Must be more than 0.");
  return field?.join() === "until" ? t("Must be in the future.") : t("Must lie in the years 1970 to 9999.");
}

/** A reason that is newer than this page keeps the server's English. */
export function wordRefusal({ code, reason, message, subjectId, field, least, most }: ProblemFragment): string {
  const id = subjectId ?? "";
  const cause = REASONS[reason]?.({ id, field, least, most }) ?? message;
  return code === "TOO_LATE" ? t("{cause} Return the money.", { cause }) : cause;
}
