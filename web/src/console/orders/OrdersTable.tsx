import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { OrderRowFragment } from "../../generated/graphql";
import { type Rights, useRights } from "../auth/rights";
import { formatMoney, formatTime } from "../format";
import { t } from "../i18n";
import { isZero } from "../money";
import { Badge } from "../ui/Badge";
import { Table } from "../ui/Table";
import type { OrderTask } from "./OrderDialog";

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
    ...Bought
  }
`);

interface Props {
  orders: OrderRowFragment[];
  onTask: (task: OrderTask) => void;
}

export function OrdersTable({ orders, onTask }: Props): ReactElement {
  const rights = useRights();
  const labels = { pay: t("Mark paid"), cancel: t("Cancel"), refund: t("Refund"), undo: t("Undo scan") };
  return (
    <Table headings={[t("Buyer and order"), t("Status"), t("Placed"), ""]} rows={orders}>
      {(order) => (
        <>
          <td>
            {order.buyerId}
            <small>{order.id}</small>
          </td>
          <td>
            <Badge value={order.status} />
            <small>{noteOn(order)}</small>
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
              {actionsOn(order, rights).map((action) => (
                <button key={action} onClick={() => onTask({ order, action })}>
                  {labels[action]}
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

/** A branch's manager may only undo the branch's own scans. */
function actionsOn({ status, offer, voucher, redeemedIn }: OrderRowFragment, rights: Rights): OrderTask["action"][] {
  const isOwn = rights.manages(voucher.shop.id);
  if (status === "REDEEMED") return isOwn || (redeemedIn && rights.manages(redeemedIn.id)) ? ["undo"] : [];
  if (!isOwn && !rights.handlesAllOrders) return [];
  if (status === "CONFIRMED") return rights.takesPayments && !isZero(offer.price) ? ["pay", "cancel"] : ["cancel"];
  return status === "PAID" && rights.takesPayments ? ["refund"] : [];
}
