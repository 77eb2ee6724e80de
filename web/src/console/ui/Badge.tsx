import type { ReactElement } from "react";
import type { OrderStatus, SaleState } from "../../generated/graphql";
import { formatEnum } from "../format";
import type { Tone } from "./Notice";

type Value = OrderStatus | SaleState | "UNLISTED";

const TONES: Partial<Record<Value, Tone>> = {
  OPEN: "good",
  PAID: "good",
  REDEEMED: "good",
  UPCOMING: "wait",
  PAUSED: "wait",
  PENDING: "wait",
  SOLD_OUT: "bad",
  REJECTED: "bad",
};

export function Badge({ value }: { value: Value }): ReactElement {
  return <span className={`badge ${TONES[value] ?? "plain"}`}>{formatEnum(value)}</span>;
}
