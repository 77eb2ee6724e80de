import type { ReactElement } from "react";
import type { EntryStatus, OrderStatus, SaleState, VoucherFragment } from "../../generated/graphql";
import { t } from "../i18n";
import type { Tone } from "./Notice";

type Value = OrderStatus | SaleState | EntryStatus | "UNLISTED" | "CALLED_OFF" | "NO_SALE" | "BLOCKED";

const TONES: Partial<Record<Value, Tone>> = {
  OPEN: "good",
  PAID: "good",
  REDEEMED: "good",
  WON: "good",
  WAITING: "wait",
  UPCOMING: "wait",
  PAUSED: "wait",
  PENDING: "wait",
  SOLD_OUT: "bad",
  REJECTED: "bad",
  CALLED_OFF: "bad",
  BLOCKED: "bad",
};

export function wordState(value: Value): string {
  return {
    PENDING: t("Pending"),
    CONFIRMED: t("Confirmed"),
    PAID: t("Paid"),
    REDEEMED: t("Redeemed"),
    CANCELLED: t("Cancelled"),
    EXPIRED: t("Expired"),
    REFUNDED: t("Refunded"),
    REJECTED: t("Rejected"),
    UPCOMING: t("Upcoming"),
    OPEN: t("Open"),
    PAUSED: t("Paused"),
    SOLD_OUT: t("Sold out"),
    ENDED: t("Ended"),
    WAITING: t("Waiting"),
    WON: t("Won"),
    LOST: t("Lost"),
    LEFT: t("Left"),
    UNLISTED: t("Unlisted"),
    BLOCKED: t("Blocked"),
    CALLED_OFF: t("Called off"),
    NO_SALE: t("No sale"),
  }[value];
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
