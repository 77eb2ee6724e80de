import { type ReactElement, useState } from "react";
import { useParams } from "react-router";
import type { OrderRowFragment } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { formatMoney, formatTime } from "../format";
import { t } from "../i18n";
import { isZero } from "../money";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { actionsOn, LABELS, type OrderTask } from "./actions";
import { OrderDialog } from "./OrderDialog";
import { OrderHistory } from "./OrderHistory";
import { ORDER } from "./queries";

/** One order, with its history and all that can be done to it. */
export function OrderPage(): ReactElement {
  const { id = "" } = useParams();
  return (
    <Loaded load={useLoad(ORDER, { id })}>
      {({ order }) => (order ? <FoundOrder order={order} /> : <Empty title={t("You have no order with that id")} />)}
    </Loaded>
  );
}

function FoundOrder({ order }: { order: OrderRowFragment }): ReactElement {
  const [rights, [task, setTask]] = [useRights(), useState<OrderTask>()];
  const { id, status, buyerId, offer, voucher, refundedAmount, usableUntil, paymentReference, redeemedIn } = order;
  return (
    <>
      <Heading title={t("Order {id}", { id })} detail={<Badge value={status} />}>
        <div className="buttons">
          {actionsOn(order, rights).map((action) => (
            <button key={action} onClick={() => setTask({ order, action })}>
              {t(LABELS[action])}
            </button>
          ))}
        </div>
      </Heading>
      <section className="card" aria-label={t("Terms")}>
        <Facts
          facts={[
            [t("Buyer"), buyerId],
            [t("Voucher"), `${offer.title} · ${voucher.shop.name}`],
            [t("Rules"), offer.rules],
            [t("Price"), formatMoney(offer.price)],
            [t("Refunded"), !isZero(refundedAmount) && formatMoney(refundedAmount)],
            [t("Payment reference"), paymentReference],
            [t("Usable until"), usableUntil && formatTime(usableUntil)],
            [t("Used at"), redeemedIn?.name],
            [t("Called off on"), voucher.sale?.cancelledAt && formatTime(voucher.sale.cancelledAt)],
          ]}
        />
      </section>
      {(rights.manages(voucher.shop.id) || rights.handlesAllOrders || rights.isSupport) && <OrderHistory id={id} />}
      {task && <OrderDialog task={task} onClose={() => setTask(undefined)} />}
    </>
  );
}
