import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { OrderRowFragment, RejectionReason } from "../../generated/graphql";
import { formatTime } from "../format";
import { Badge } from "../ui/Badge";
import type { OrderTask } from "./OrderDialog";

graphql(`
  fragment OrderRow on Order {
    id
    status
    buyerId
    createdAt
    paymentReference
    rejectionReason
  }
`);

const REASONS: Record<RejectionReason, string> = {
  SOLD_OUT: "No unit was left",
  DUPLICATE: "The buyer already had an order",
  OTHER: "MySQL refused it",
};

interface Props {
  orders: OrderRowFragment[];
  free: boolean;
  onTask: (task: OrderTask) => void;
}

export function OrdersTable({ orders, free, onTask }: Props): ReactElement {
  return (
    <table>
      <thead>
        <tr>
          <th>Buyer and order</th>
          <th>Status</th>
          <th>Placed</th>
          <th aria-label="Actions" />
        </tr>
      </thead>
      <tbody>
        {orders.map((order) => (
          <tr key={order.id}>
            <td>
              {order.buyerId}
              <small>{order.id}</small>
            </td>
            <td>
              <Badge value={order.status} />
              <small>{order.rejectionReason ? REASONS[order.rejectionReason] : order.paymentReference}</small>
            </td>
            <td>
              <small>{formatTime(order.createdAt)}</small>
            </td>
            <td>
              <div className="buttons">
                {order.status === "CONFIRMED" && !free && (
                  <button onClick={() => onTask({ order, action: "pay" })}>Mark paid</button>
                )}
                {order.status === "CONFIRMED" && (
                  <button onClick={() => onTask({ order, action: "cancel" })}>Cancel</button>
                )}
                {order.status === "PAID" && <button onClick={() => onTask({ order, action: "refund" })}>Refund</button>}
              </div>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
