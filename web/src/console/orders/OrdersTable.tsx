import type { ReactElement } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { OrderRowFragment } from "../../generated/graphql";
import { useRights } from "../auth/rights";
import { formatMoney, formatTime } from "../format";
import { t } from "../i18n";
import { isZero } from "../money";
import { Badge } from "../ui/Badge";
import { Table } from "../ui/Table";
import { commonActionsOn, LABELS, type OrderTask } from "./actions";

graphql(`
  fragment OrderRow on Order {
    id
    status
    buyerId
    createdAt
    payBy
    paymentReference
    redeemedAt
    redeemedIn {
      id
      name
    }
    rejectionReason
    refundedAmount {
      ...Money
    }
    ...Bought
  }
`);

interface Props {
  orders: OrderRowFragment[];
  onTask: (task: OrderTask) => void;
}

export function OrdersTable({ orders, onTask }: Props): ReactElement {
  const rights = useRights();
  return (
    <Table headings={[t("Buyer and order"), t("Status"), t("Placed"), ""]} rows={orders}>
      {(order) => (
        <>
          <td>
            {order.buyerId}
            <small>
              <Link to={`/orders/${order.id}`}>{order.id}</Link>
            </small>
          </td>
          <td>
            <Badge value={order.status} />
            <small>{noteOn(order)}</small>
            {order.status !== "REFUNDED" && !isZero(order.refundedAmount) && (
              <small>{t("{amount} refunded", { amount: formatMoney(order.refundedAmount) })}</small>
            )}
            {order.paymentReference && (
              <small>{t("Reference {reference}", { reference: order.paymentReference })}</small>
            )}
          </td>
          <td>
            <small>{formatTime(order.createdAt)}</small>
            <small>
              {order.offer.title} · {formatMoney(order.offer.price)}
            </small>
          </td>
          <td className="actions">
            <div className="buttons">
              {commonActionsOn(order, rights).map((action) => (
                <button key={action} onClick={() => onTask({ order, action })}>
                  {t(LABELS[action])}
                </button>
              ))}
            </div>
          </td>
        </>
      )}
    </Table>
  );
}

function noteOn({ status, rejectionReason, payBy, redeemedAt, redeemedIn }: OrderRowFragment): string | undefined {
  if (rejectionReason) {
    return {
      SOLD_OUT: t("No unit was left"),
      DUPLICATE: t("The buyer already had an order"),
      OTHER: t("The sale had been stopped"),
    }[rejectionReason];
  }
  if (redeemedAt) return t("Used {time} at {shop}", { time: formatTime(redeemedAt), shop: redeemedIn?.name ?? "" });
  return payBy && (status === "CONFIRMED" || status === "EXPIRED")
    ? t("Pay by {time}", { time: formatTime(payBy) })
    : undefined;
}
