import type { CombinedError } from "urql";
import type { MyOrderFragment, SaleState, SeckillOutcome } from "../../generated/graphql";
import { describeError } from "../api/errors";
import { formatTime } from "../format";
import type { Tone } from "../ui/Notice";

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
};

export const RETRYING = "It is busy. Still trying…";

export function wordFailure(error: CombinedError): string {
  return `${describeError(error)} Pressing again is safe: you cannot get two orders.`;
}

interface Wording {
  tone: Tone;
  title: string;
  detail: string;
}

export const LOST: Wording = {
  tone: "bad",
  title: "Not confirmed",
  detail: "A fault on our side stopped this order. You owe nothing.",
};

export function wordOrder({ status, code, payBy, rejectionReason }: MyOrderFragment): Wording {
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
      if (rejectionReason === "SOLD_OUT") return { ...LOST, detail: "None was left after all. You owe nothing." };
      if (rejectionReason === "DUPLICATE") return { ...LOST, detail: "You already have an order. Try again to see it." };
      return LOST;
  }
}
