import type { SaleFragment, SaleState } from "../../generated/graphql";

/** The button opens with a countdown, without waiting for the news to arrive. The server still decides. */
export function stateAt(nowMs: number, { state, paused, draw, nextUnitsAt, waiting }: SaleFragment): SaleState {
  const haveUnitsCome = !!nextUnitsAt && nowMs >= Date.parse(nextUnitsAt);
  if (state === "UPCOMING") return paused ? "PAUSED" : !draw && haveUnitsCome ? "OPEN" : state;
  return state === "SOLD_OUT" && waiting === 0 && haveUnitsCome ? "OPEN" : state;
}

/** Who may buy at that time, if not everybody. */
export function restrictionAt(nowMs: number, { audience }: SaleFragment): SaleFragment["audience"] {
  return audience?.until && nowMs >= Date.parse(audience.until) ? null : audience;
}
