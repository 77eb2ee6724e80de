import type { ReactElement } from "react";
import type { EntryStatus, OrderStatus, SaleState, VoucherFragment } from "../../generated/graphql";
import { type Message, t } from "../i18n";
import type { Tone } from "./Notice";

type Value =
  | OrderStatus
  | SaleState
  | EntryStatus
  | "UNLISTED"
  | "CALLED_OFF"
  | "NO_SALE"
  | "BLOCKED"
  | "MEMBERS"
  | "DRAW"
  | "LINE";

const TONES: Partial<Record<Value, Tone>> = {
  OPEN: "good",
  PAID: "good",
  REDEEMED: "good",
  WON: "good",
  LINE: "good",
  MEMBERS: "wait",
  WAITING: "wait",
  UPCOMING: "wait",
  PAUSED: "wait",
  PENDING: "wait",
  SOLD_OUT: "bad",
  REJECTED: "bad",
  CALLED_OFF: "bad",
  BLOCKED: "bad",
};

const WORDS: Record<Value, Message> = {
  PENDING: "Pending",
  CONFIRMED: "Confirmed",
  PAID: "Paid",
  REDEEMED: "Redeemed",
  CANCELLED: "Cancelled",
  EXPIRED: "Expired",
  REFUNDED: "Refunded",
  REJECTED: "Rejected",
  UPCOMING: "Upcoming",
  OPEN: "Open",
  PAUSED: "Paused",
  SOLD_OUT: "Sold out",
  ENDED: "Ended",
  WAITING: "Waiting",
  WON: "Won",
  LOST: "Lost",
  LEFT: "Left",
  UNLISTED: "Unlisted",
  BLOCKED: "Blocked",
  CALLED_OFF: "Called off",
  NO_SALE: "No sale",
  MEMBERS: "Members only",
  DRAW: "Draw",
  LINE: "Waiting list open",
};

export function wordState(value: Value): string {
  return t(WORDS[value]);
}

export function Badge({ value }: { value: Value }): ReactElement {
  return <span className={`badge ${TONES[value] ?? "plain"}`}>{wordState(value)}</span>;
}

/** All that keeps a voucher from selling. A sale's `state` names only one thing. */
export function SaleBadges({
  listed,
  blocked,
  sale,
}: Pick<VoucherFragment, "listed" | "blocked" | "sale">): ReactElement {
  return (
    <span className="badges">
      {!listed && <Badge value={blocked ? "BLOCKED" : "UNLISTED"} />}
      {sale?.cancelledAt ? (
        <Badge value="CALLED_OFF" />
      ) : (
        (listed || sale?.state !== "OPEN") && <Badge value={sale?.state ?? "NO_SALE"} />
      )}
      {sale?.paused && sale.state === "UPCOMING" && <Badge value="PAUSED" />}
    </span>
  );
}
