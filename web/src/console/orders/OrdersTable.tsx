import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { OrderRowFragment, RejectionReason } from "../../generated/graphql";
import { useRights } from "../auth/rights";
import { formatMoney, formatTime } from "../format";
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
    rejectionReason
    offer {
      title
      price {
        ...Money
      }
    }
    voucher {
      shop {
        id
      }
    }
  }
`);

const REASONS: Record<RejectionReason, string> = {
  SOLD_OUT: "No unit was left",
  DUPLICATE: "The buyer already had an order",
  OTHER: "The sale had been stopped",
};

const LABELS: Record<OrderTask["action"], string> = {
  pay: "Mark paid",
  cancel: "Cancel",
  refund: "Refund",
  undo: "Undo scan",
};

interface Props {
  orders: OrderRowFragment[];
  onTask: (task: OrderTask) => void;
}

export function OrdersTable({ orders, onTask }: Props): ReactElement {
  const { manages } = useRights();
  return (
    <Table headings={["Buyer and order", "Status", "Placed", ""]} rows={orders}>
      {(order) => (
        <>
          <td>
            {order.buyerId}
            <small>{order.id}</small>
          </td>
          <td>
            <Badge value={order.status} />
            <small>{noteOn(order)}</small>
          </td>
          <td>
            <small>{formatTime(order.createdAt)}</small>
            <small>
              {order.offer.title}, {formatMoney(order.offer.price)}
            </small>
          </td>
          <td className="actions">
            <div className="buttons">
              {actionsOn(order, manages(order.voucher.shop.id)).map((action) => (
                <button key={action} onClick={() => onTask({ order, action })}>
                  {LABELS[action]}
                </button>
              ))}
            </div>
          </td>
        </>
      )}
    </Table>
  );
}

function noteOn({
  status,
  rejectionReason,
  payBy,
  redeemedAt,
  paymentReference,
}: OrderRowFragment): string | null | undefined {
  if (rejectionReason) return REASONS[rejectionReason];
  if (redeemedAt) return `Used ${formatTime(redeemedAt)}`;
  if (payBy && (status === "CONFIRMED" || status === "EXPIRED")) return `Pay by ${formatTime(payBy)}`;
  return paymentReference;
}

function actionsOn({ status, offer }: OrderRowFragment, isStaff: boolean): OrderTask["action"][] {
  if (status === "CONFIRMED") return Number(offer.price.amount) === 0 ? ["cancel"] : ["pay", "cancel"];
  if (status === "PAID") return ["refund"];
  return status === "REDEEMED" && isStaff ? ["undo"] : [];
}
