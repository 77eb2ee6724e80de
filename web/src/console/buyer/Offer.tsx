import { type ReactElement, useState } from "react";
import type { AllowanceFragment, MyEntryFragment, MyOrderFragment, SaleFragment, SaleState } from "../../generated/graphql";
import { useNow } from "../api/clock";
import { formatTime } from "../format";
import { t } from "../i18n";
import { Notice } from "../ui/Notice";
import { DrawCheck } from "./DrawCheck";
import { Line } from "./Line";
import { OrderProgress } from "./OrderProgress";
import { SaleClock } from "./SaleClock";
import { usePurchase } from "./usePurchase";
import { wordButton } from "./wording";

/** A socket takes only so many subscriptions. Earlier orders change with the page's own loads. */
const MOST_FOLLOWED = 5;

interface Props {
  sale: SaleFragment;
  myOrders: MyOrderFragment[];
  allowance?: AllowanceFragment | null;
  myEntry?: MyEntryFragment | null;
}

/** The button opens with a countdown, without waiting for the news to arrive. The server still decides. */
function stateAt(nowMs: number, { state, paused, draw, beginsAt, waves, waiting }: SaleFragment): SaleState {
  if (state === "UPCOMING") return paused ? "PAUSED" : !draw && nowMs >= Date.parse(beginsAt) ? "OPEN" : state;
  return state === "SOLD_OUT" && waiting === 0 && waves[0] && nowMs >= Date.parse(waves[0].at) ? "OPEN" : state;
}

/** A sale as its buyer meets it: the countdown, then the button, the line or the orders. */
export function Offer({ sale, myOrders, allowance, myEntry }: Props): ReactElement {
  const [nowMs, [wanted, setWanted]] = [useNow(), useState(1)];
  const [{ draw, audience }, state] = [sale, stateAt(nowMs, sale)];
  const restriction = audience?.until && nowMs >= Date.parse(audience.until) ? null : audience;
  const { orders, room, busy, message, inDoubt, buy, askAgain } = usePurchase(
    sale.id,
    `${state} ${restriction?.role}`,
    myOrders,
    allowance,
  );
  const ready = (state === "OPEN" || inDoubt) && !busy;
  const isDrawing = !!draw && sale.state === "UPCOMING";
  const canJoin = isDrawing ? nowMs >= Date.parse(draw.entriesOpenAt) : sale.waitingList && state === "SOLD_OUT";
  // A line takes only those who have had no order.
  const isNew = orders.length === 0;
  const isInLine = isNew && (canJoin || myEntry?.status === "WAITING");
  const quantity = Math.min(wanted, room);

  return (
    <>
      <SaleClock sale={sale}>
        {restriction && (
          <small className="muted">
            {restriction.until
              ? t("Only for “{role}” accounts, until {time}", {
                  role: restriction.role,
                  time: formatTime(restriction.until),
                })
              : t("Only for “{role}” accounts", { role: restriction.role })}
          </small>
        )}
        {isDrawing && !canJoin && (
          <small className="muted">{t("Entries open {time}", { time: formatTime(draw.entriesOpenAt) })}</small>
        )}
        {isDrawing && sale.paused && (
          <small className="muted">{t("Paused. Winners get their orders once it resumes.")}</small>
        )}
      </SaleClock>
      {message && <Notice tone="wait">{message}</Notice>}
      {orders.map((order, place) => (
        <OrderProgress
          key={order.id}
          placed={order}
          isFollowed={place >= orders.length - MOST_FOLLOWED}
          isCalledOff={!!sale.cancelledAt}
          onTryAgain={askAgain}
        />
      ))}
      {isNew && (isInLine || myEntry) && <Line sale={sale} entry={myEntry} canJoin={canJoin} />}
      {(inDoubt || (room > 0 && !isInLine && (isNew || state !== "ENDED"))) && (
        <div className="purchase">
          {room > 1 && !inDoubt && state !== "ENDED" && (
            <select
              aria-label={t("Quantity")}
              value={quantity}
              onChange={({ target }) => setWanted(Number(target.value))}
            >
              {Array.from({ length: room }, (_, less) => (
                <option key={less}>{less + 1}</option>
              ))}
            </select>
          )}
          <button
            className="primary buy"
            aria-disabled={!ready}
            onClick={() => ready && (inDoubt ? askAgain() : buy(quantity))}
          >
            {busy
              ? t("Buying…")
              : inDoubt
                ? t("Ask again")
                : sale.cancelledAt
                  ? t("Called off")
                  : wordButton(state, orders)}
          </button>
        </div>
      )}
      {draw && <DrawCheck draw={draw} entry={myEntry} />}
    </>
  );
}
