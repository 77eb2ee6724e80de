import type { ReactElement } from "react";
import type { MyOrderFragment, SaleFragment, SaleState } from "../../generated/graphql";
import { useLiveSale } from "../api/useLiveSale";
import { formatCount, formatCountdown } from "../format";
import { Notice } from "../ui/Notice";
import { OrderProgress } from "./OrderProgress";
import { usePurchase } from "./usePurchase";
import { BUTTON_LABELS } from "./wording";

interface Props {
  loaded: SaleFragment;
  myOrder?: MyOrderFragment;
  nowMs?: number;
}

/** A sale as its buyer meets it: the countdown, then the button or the order. */
export function Offer({ loaded, myOrder, nowMs }: Props): ReactElement {
  const sale = useLiveSale(loaded);
  const { order, busy, message, buy, forget } = usePurchase(sale.id, myOrder);

  // The button opens with the countdown, without waiting for the news to arrive. The server still decides.
  const begun = nowMs !== undefined && nowMs >= Date.parse(sale.beginsAt);
  const state: SaleState = sale.state === "UPCOMING" && begun ? "OPEN" : sale.state;
  const ready = state === "OPEN" && !busy;

  return (
    <>
      <div className="terms">
        {state !== "ENDED" && nowMs !== undefined && (
          <span role="timer">
            {state === "UPCOMING" ? "Starts in " : "Ends in "}
            <strong>{formatCountdown(Date.parse(state === "UPCOMING" ? sale.beginsAt : sale.endsAt) - nowMs)}</strong>
          </span>
        )}
        {state !== "ENDED" && sale.remaining !== null && <span>{formatCount(sale.remaining)} left</span>}
      </div>
      {message && <Notice tone="wait">{message}</Notice>}
      {order ? (
        <OrderProgress key={order.id} placed={order} onTryAgain={forget} />
      ) : (
        <button className="primary buy" aria-disabled={!ready} onClick={() => ready && void buy()}>
          {busy ? "Buying…" : BUTTON_LABELS[state]}
        </button>
      )}
    </>
  );
}
