import type { ReactElement } from "react";
import type { EntryStatus, OrderStatus, SaleFragment, SaleState } from "../../generated/graphql";
import { formatEnum } from "../format";
import type { Tone } from "./Notice";

type Value = OrderStatus | SaleState | EntryStatus | "UNLISTED" | "CALLED_OFF" | "NO_SALE";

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
};

export function Badge({ value }: { value: Value }): ReactElement {
  return <span className={`badge ${TONES[value] ?? "plain"}`}>{formatEnum(value)}</span>;
}

/** All that keeps a voucher from selling. A sale's `state` names only one thing. */
export function SaleBadges({ listed, sale }: { listed: boolean; sale?: SaleFragment | null }): ReactElement {
  return (
    <span className="badges">
      {!listed && <Badge value="UNLISTED" />}
      {sale?.cancelledAt ? (
        <Badge value="CALLED_OFF" />
      ) : (
        (listed || sale?.state !== "OPEN") && <Badge value={sale?.state ?? "NO_SALE"} />
      )}
      {sale?.paused && sale.state === "UPCOMING" && <Badge value="PAUSED" />}
    </span>
  );
}
