import type { CombinedError } from "urql";
import type { JoinOutcome, MyEntryFragment, MyOrderFragment, SaleState, SeckillOutcome } from "../../generated/graphql";
import { describeError } from "../api/errors";
import { formatCount, formatTime } from "../format";
import type { Wording } from "../ui/Notice";

export const BUTTON_LABELS: Record<SaleState, string> = {
  UPCOMING: "Not started",
  OPEN: "Buy now",
  PAUSED: "Paused",
  SOLD_OUT: "Sold out",
  ENDED: "Ended",
};

/** The two outcomes that come with an order leave the talking to it. */
export const OUTCOMES: Record<SeckillOutcome, string | undefined> = {
  ACCEPTED: undefined,
  ALREADY_ORDERED: undefined,
  NOT_FOUND: "This voucher is no longer offered.",
  NOT_ELIGIBLE: "This sale is for members only.",
  NOT_STARTED: "The sale had not started yet.",
  ENDED: "The sale has ended.",
  PAUSED: "The shop had paused the sale.",
  SOLD_OUT: "The last one had just gone. More may come back on sale.",
  OVER_LIMIT: "That is more than one person may have.",
  NOT_ENOUGH: "Fewer than that are left, and none was taken.",
};

/** The page loads the entry or the order that the first three come with. */
export const JOIN_OUTCOMES: Record<JoinOutcome, string | undefined> = {
  JOINED: undefined,
  ALREADY_IN_LINE: undefined,
  ALREADY_ORDERED: undefined,
  NOT_FOUND: OUTCOMES.NOT_FOUND,
  NOT_ELIGIBLE: OUTCOMES.NOT_ELIGIBLE,
  ENDED: OUTCOMES.ENDED,
  NO_LINE: "The line is not taking entries.",
  ON_SALE: "Some are left, so there is no need to wait.",
};

export const UNSEEN =
  "A fault on our side has hidden your order. If it was recorded, it will appear here. Trying again is safe.";

export const RETRYING = "It is busy. Still trying…";

export function wordFailure(error: CombinedError): string {
  return `${describeError(error)} If you have won, your order will appear here. Asking again is safe.`;
}

const REJECTED: Wording = {
  tone: "bad",
  title: "Not confirmed",
  detail: "A fault on our side stopped this order. You owe nothing.",
};

export function wordOrder({ status, code, payBy, rejectionReason, voucher }: MyOrderFragment): Wording {
  if (voucher.sale?.cancelledAt && ["CONFIRMED", "PAID", "CANCELLED"].includes(status)) {
    return {
      tone: "plain",
      title: "Called off",
      detail: status === "PAID" ? "The shop owes you a refund." : "You owe nothing.",
    };
  }
  switch (status) {
    case "PENDING":
      // Not yet a win: after a fault it can still be rejected.
      return { tone: "wait", title: "Confirming…", detail: "We have your order and are recording it." };
    case "CONFIRMED": {
      const deadline = payBy ? ` by ${formatTime(payBy)}` : "";
      const detail = code ? "Show this code at the till." : `Pay the shop${deadline} to get your code.`;
      return { tone: "good", title: "It’s yours", detail };
    }
    case "PAID":
      return { tone: "good", title: "Paid", detail: "Show this code at the till." };
    case "REDEEMED":
      return { tone: "plain", title: "Used", detail: "You have redeemed this voucher." };
    case "CANCELLED":
      return { tone: "plain", title: "Cancelled", detail: "Each buyer can order this voucher only once." };
    case "EXPIRED":
      return { tone: "plain", title: "Expired", detail: "The time to pay ran out." };
    case "REFUNDED":
      return { tone: "plain", title: "Refunded", detail: "The code no longer works." };
    case "REJECTED":
      if (rejectionReason === "SOLD_OUT") return { ...REJECTED, detail: "None was left after all. You owe nothing." };
      if (rejectionReason === "DUPLICATE")
        return { ...REJECTED, detail: "You already have an order. Try again to see it." };
      return REJECTED;
  }
}

export function wordEntry({ status, ahead }: MyEntryFragment, isDrawing: boolean): Wording {
  switch (status) {
    case "WAITING": {
      if (isDrawing)
        return { tone: "wait", title: "You are in the draw", detail: "When you entered makes no difference." };
      const place = ahead === 0 ? "You are next." : ahead ? `At most ${formatCount(ahead)} ahead of you.` : "";
      return {
        tone: "wait",
        title: "You are in line",
        detail: `${place} Your order will appear when your turn comes.`,
      };
    }
    case "WON":
      return { tone: "good", title: "You won", detail: "The order is under My vouchers." };
    case "LOST":
      return { tone: "plain", title: "Not this time", detail: "None was left for you." };
    case "LEFT":
      return { tone: "plain", title: "You left the line", detail: "" };
  }
}
