import type { ReactElement } from "react";
import type { MyEntryFragment, MyOrderFragment, SaleFragment, SaleState } from "../../generated/graphql";
import { useNow } from "../api/clock";
import { useLiveSale } from "../api/useLiveSale";
import { formatCount, formatTime } from "../format";
import { Countdown } from "../ui/Countdown";
import { Notice } from "../ui/Notice";
import { DrawCheck } from "./DrawCheck";
import { Line } from "./Line";
import { OrderProgress } from "./OrderProgress";
import { usePurchase } from "./usePurchase";
import { BUTTON_LABELS } from "./wording";

interface Props {
  loaded: SaleFragment;
  myOrder?: MyOrderFragment | null;
  myEntry?: MyEntryFragment | null;
}

/** A sale as its buyer meets it: the countdown, then the button, the line or the order. */
export function Offer({ loaded, myOrder, myEntry }: Props): ReactElement {
  const [sale, nowMs] = [useLiveSale(loaded), useNow()];
  const { draw, audience } = sale;
  const restriction = audience?.until && nowMs >= Date.parse(audience.until) ? null : audience;

  // The button opens with the countdown, without waiting for the news to arrive. The server still decides.
  const isDue = sale.state === "UPCOMING" && !draw && nowMs >= Date.parse(sale.beginsAt);
  const state: SaleState = sale.state === "UPCOMING" && sale.paused ? "PAUSED" : isDue ? "OPEN" : sale.state;
  const { order, busy, message, inDoubt, buy } = usePurchase(sale.id, `${state} ${restriction?.role}`, myOrder);
  const ready = (state === "OPEN" || inDoubt) && !busy;

  const isDrawing = !!draw && sale.state === "UPCOMING";
  const canJoin = isDrawing ? nowMs >= Date.parse(draw.entriesOpenAt) : sale.waitingList && state === "SOLD_OUT";
  const isInLine = canJoin || myEntry?.status === "WAITING";
  return (
    <>
      {state !== "ENDED" && (
        <div className="terms">
          {nowMs < Date.parse(sale.beginsAt) ? (
            <Countdown label={draw ? "Drawn in" : "Starts in"} to={sale.beginsAt} />
          ) : (
            <Countdown label="Ends in" to={sale.endsAt} />
          )}
          {sale.remaining !== null && <span>{formatCount(sale.remaining)} left</span>}
          {restriction && (
            <small className="muted">
              Only for “{restriction.role}” accounts{restriction.until && `, until ${formatTime(restriction.until)}`}
            </small>
          )}
          {isDrawing && !canJoin && <small className="muted">Entries open {formatTime(draw.entriesOpenAt)}</small>}
          {isDrawing && sale.paused && (
            <small className="muted">Paused. Winners get their orders once it resumes.</small>
          )}
        </div>
      )}
      {message && <Notice tone="wait">{message}</Notice>}
      {order && <OrderProgress key={order.id} placed={order} isLoaded={!!myOrder} onTryAgain={buy} />}
      {!order && (isInLine || myEntry) && <Line sale={sale} entry={myEntry} canJoin={canJoin} />}
      {!order && (!isInLine || inDoubt) && (
        <button className="primary buy" aria-disabled={!ready} onClick={() => ready && buy()}>
          {busy ? "Buying…" : inDoubt ? "Ask again" : sale.cancelledAt ? "Called off" : BUTTON_LABELS[state]}
        </button>
      )}
      {draw && <DrawCheck draw={draw} ticket={myEntry?.ticket} />}
    </>
  );
}
