import type { CombinedError } from "urql";
import type {
  AllowanceFragment,
  JoinOutcome,
  MyEntryFragment,
  MyOrderFragment,
  SaleFragment,
  SaleState,
  SeckillOutcome,
} from "../../generated/graphql";
import { describeError } from "../api/errors";
import type { Problem } from "../api/problems";
import { formatMoney, formatTime } from "../format";
import { t } from "../i18n";
import { wordState } from "../ui/Badge";
import type { Tone, Wording } from "../ui/Notice";

export function isReleased({ status }: Pick<MyOrderFragment, "status">): boolean {
  return status === "CANCELLED" || status === "EXPIRED" || status === "REFUNDED";
}

export function wordButton(state: SaleState, orders: MyOrderFragment[]): string {
  const last = orders.at(-1);
  return {
    UPCOMING: t("Not started"),
    OPEN: !last ? t("Buy now") : isReleased(last) ? t("Buy again") : t("Buy more"),
    PAUSED: t("Paused"),
    SOLD_OUT: t("Sold out"),
    ENDED: t("Ended"),
  }[state];
}

/** Why a buyer who has had an order cannot buy again, or join the line that is open. */
export function wordLimit(
  { held, more }: AllowanceFragment,
  perBuyer: number,
  isLineOpen: boolean,
): string | undefined {
  if (held >= perBuyer) return t("One person may have {perBuyer, number}, so you cannot buy more.", { perBuyer });
  if (more === 0) return t("You have used all your tries in this sale, so you cannot buy again.");
  return isLineOpen ? t("The waiting list is only for those who have had no order in this sale.") : undefined;
}

/** An outcome that comes with an order or an entry is no refusal. */
export function refusalsOf(outcome: SeckillOutcome | JoinOutcome): Problem[] {
  return wordOutcome(outcome) ? [{ words: () => wordOutcome(outcome)! }] : [];
}

function wordOutcome(outcome: SeckillOutcome | JoinOutcome): string | undefined {
  return {
    ACCEPTED: undefined,
    ALREADY_ORDERED: undefined,
    JOINED: undefined,
    ALREADY_IN_LINE: undefined,
    NOT_FOUND: t("This voucher is no longer offered."),
    NOT_ELIGIBLE: t("This sale is for members only."),
    NOT_STARTED: t("The sale had not started yet."),
    ENDED: t("The sale has ended."),
    PAUSED: t("The shop had paused the sale."),
    SOLD_OUT: t("The last one had just gone. More may come back on sale."),
    OVER_LIMIT: t("That is more than one person may have."),
    NOT_ENOUGH: t("Fewer than that are left, and none was taken."),
    NO_LINE: t("The line is not taking entries."),
    ON_SALE: t("Some are left, so there is no need to wait."),
  }[outcome];
}

export function wordFailure(error: CombinedError): string {
  return t("{cause} If you have won, your order will appear here. Asking again is safe.", {
    cause: describeError(error),
  });
}

function say(tone: Tone, title: string, detail = ""): Wording {
  return { tone, title, detail };
}

/** `stands` is for an order that can still be paid or used. */
export function wordOrder(order: MyOrderFragment, isCalledOff: boolean, nowMs: number): Wording & { stands?: boolean } {
  const { status, rejectionReason, usableUntil, redeemedAt, redeemedIn } = order;
  const debt = status === "PAID" ? t("The shop owes you a refund.") : t("You owe nothing.");
  if (isCalledOff && ["CONFIRMED", "PAID", "CANCELLED"].includes(status)) return say("plain", t("Called off"), debt);
  switch (status) {
    case "PENDING":
      // Not yet a win: after a fault it can still be rejected.
      return say("wait", t("Confirming…"), t("We have your order and are recording it."));
    case "CONFIRMED":
    case "PAID":
      if (!usableUntil || nowMs < Date.parse(usableUntil)) return { ...wordStanding(order, nowMs), stands: true };
      return say("plain", t("Lapsed"), t("It could be used until {time}.", { time: formatTime(usableUntil) }));
    case "REDEEMED":
      return say(
        "plain",
        t("Used"),
        t("Used {time} at {shop}", { time: formatTime(redeemedAt!), shop: (redeemedIn ?? order.voucher.shop).name }),
      );
    case "CANCELLED":
      return say("plain", t("Cancelled"), debt);
    case "EXPIRED":
      return say("plain", t("Expired"), t("The time to pay ran out."));
    case "REFUNDED":
      return say("plain", t("Refunded"), t("The code no longer works."));
    case "REJECTED": {
      const causes = {
        SOLD_OUT: t("None was left after all. You owe nothing."),
        DUPLICATE: t("You already have an order. Try again to see it."),
        OTHER: t("A fault on our side stopped this order. You owe nothing."),
      };
      return say("bad", t("Not confirmed"), causes[rejectionReason ?? "OTHER"]);
    }
  }
}

function wordStanding({ status, code, payBy, usableFrom, offer }: MyOrderFragment, nowMs: number): Wording {
  const [title, amount] = [status === "PAID" ? t("Paid") : t("It’s yours"), formatMoney(offer.price)];
  if (!code && payBy)
    return say(
      "good",
      title,
      t("Pay the shop {amount} by {time} to get your code.", { amount, time: formatTime(payBy) }),
    );
  if (!code) return say("good", title, t("Pay the shop {amount} to get your code.", { amount }));
  if (usableFrom && nowMs < Date.parse(usableFrom))
    return say("wait", title, t("It cannot be used before {time}.", { time: formatTime(usableFrom) }));
  return say("good", title, t("Show this code at the till."));
}

export function wordEntry({ status, ahead, order }: MyEntryFragment, { draw, cancelledAt }: SaleFragment): Wording {
  const isDrawing = !!draw && !draw.seed;
  if (cancelledAt && status !== "LEFT") return say("plain", t("Called off"), t("The shop has called this sale off."));
  switch (status) {
    case "WAITING":
      if (isDrawing) return say("wait", t("You are in the draw"), t("When you entered makes no difference."));
      return say(
        "wait",
        t("You are in line"),
        typeof ahead === "number"
          ? t(
              "{ahead, plural, =0 {You are next.} other {At most # ahead of you.}} Your order will appear when your turn comes.",
              { ahead },
            )
          : t("Your order will appear when your turn comes."),
      );
    case "WON":
      if (order && isReleased(order))
        return say("plain", wordState(order.status), t("You had won, but the order no longer stands."));
      return say("good", t("You won"), t("The order is under My vouchers."));
    case "LOST":
      return say("plain", t("Not this time"), t("None was left for you."));
    case "LEFT":
      return say("plain", t("You left the line"));
  }
}

/** How a draw went for one entry. A ticket alone does not tell: its buyer may have left, or been served later. */
export function wordTicket({ draw, cancelledAt }: SaleFragment, { status, ticket }: MyEntryFragment): string {
  const lastWinningTicket = draw?.lastWinningTicket;
  if (cancelledAt && !lastWinningTicket) return t("The sale was called off before anybody was drawn.");
  if (!ticket) return t("You joined after the draw, and have no ticket.");
  if (status === "LEFT") return t("Your ticket follows from it, but you left the line.");
  if (lastWinningTicket && ticket <= lastWinningTicket) {
    return status === "LOST"
      ? t("Your ticket follows from it and was drawn, but the sale ended before your order was made.")
      : t("Your ticket follows from it, and is among the winning ones.");
  }
  return {
    WON: t("Your ticket follows from it and was not drawn. You got your order later, from the waiting list."),
    WAITING: t("Your ticket follows from it and was not drawn. It keeps your place on the waiting list."),
    LOST: t("Your ticket follows from it, and was not drawn."),
  }[status];
}
