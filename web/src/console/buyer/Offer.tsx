import type { ReactElement } from "react";
import type { SaleFragment, VoucherCardFragment } from "../../generated/graphql";
import { useNow } from "../api/clock";
import { formatTime } from "../format";
import { t } from "../i18n";
import { Notice } from "../ui/Notice";
import { BuyButton } from "./BuyButton";
import { DrawCheck } from "./DrawCheck";
import { Line } from "./Line";
import { OwnOrders } from "./OwnOrders";
import { SaleClock } from "./SaleClock";
import { restrictionAt, stateAt } from "./state";
import { usePurchase } from "./usePurchase";
import { wordLimit } from "./wording";

/** A sale as its buyer meets it: the countdown, then the button, the line or the orders. */
export function Offer({ voucher, sale }: { voucher: VoucherCardFragment; sale: SaleFragment }): ReactElement {
  const [{ price, myOrders, allowance, myEntry }, { draw }, nowMs] = [voucher, sale, useNow()];
  const [state, restriction] = [stateAt(nowMs, sale), restrictionAt(nowMs, sale)];
  const purchase = usePurchase(sale, `${state} ${restriction?.role} ${allowance?.more}`, myOrders, allowance);
  const { orders, room, message, inDoubt, askAgain } = purchase;
  const isDrawing = !!draw && sale.state === "UPCOMING";
  const canJoin = isDrawing ? nowMs >= Date.parse(draw.entriesOpenAt) : sale.waitingList && state === "SOLD_OUT";
  // A line takes only those who have had no order.
  const isNew = orders.length === 0;
  const isInLine = isNew && (canJoin || myEntry?.status === "WAITING");
  const limit = !isNew && allowance && state !== "ENDED" && wordLimit(allowance, sale.perBuyer, canJoin);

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
      <OwnOrders orders={orders} voucher={voucher} onTryAgain={askAgain} />
      {isNew && (isInLine || myEntry) && <Line sale={sale} entry={myEntry} canJoin={canJoin} />}
      {(inDoubt || (room > 0 && !isInLine && (isNew || state !== "ENDED"))) && (
        <BuyButton purchase={purchase} sale={sale} state={state} price={price} />
      )}
      {limit && <small className="muted">{limit}</small>}
      {draw && <DrawCheck sale={sale} draw={draw} entry={myEntry} />}
    </>
  );
}
