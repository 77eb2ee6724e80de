import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { MyOrderFragment } from "../../generated/graphql";
import { errorCode } from "../api/errors";
import { useLive } from "../api/useLive";
import { Notice } from "../ui/Notice";
import { LOST, wordOrder } from "./wording";

graphql(`
  fragment MyOrder on Order {
    id
    status
    payBy
    code
    rejectionReason
  }
`);

const ORDER_UPDATED = graphql(`
  subscription OrderUpdated($id: ID!) {
    orderUpdated(id: $id) {
      ...MyOrder
    }
  }
`);

interface Props {
  placed: MyOrderFragment;
  onTryAgain: () => void;
}

export function OrderProgress({ placed, onTryAgain }: Props): ReactElement {
  const { data, error } = useLive(ORDER_UPDATED, { id: placed.id });
  const order = data?.orderUpdated ?? placed;
  // A PENDING order vanishes if Redis loses its data.
  const lost = errorCode(error) === "NOT_FOUND";
  const { tone, title, detail } = lost ? LOST : wordOrder(order);
  const usable = order.status === "PAID" || order.status === "CONFIRMED";
  return (
    <Notice tone={tone}>
      <div>
        <strong>{title}</strong>
        <p>{detail}</p>
        {usable && order.code && <code className="code">{order.code}</code>}
        <small>Order {order.id}</small>
      </div>
      {(lost || order.status === "REJECTED") && <button onClick={onTryAgain}>Try again</button>}
    </Notice>
  );
}
