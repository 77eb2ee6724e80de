import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { MyOrderFragment } from "../../generated/graphql";
import { useLive } from "../api/useLive";
import { useLoad } from "../api/useLoad";
import { Notice } from "../ui/Notice";
import { OrderNotice } from "./OrderNotice";
import { UNSEEN } from "./wording";

const POLL_MS = 2000;

const MY_ORDER = graphql(`
  query MyOrder($id: ID!) {
    order(id: $id) {
      ...MyOrder
    }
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
  /** The page's own query finds the order, and keeps `placed` fresh. */
  isLoaded: boolean;
  onTryAgain: () => void;
}

export function OrderProgress({ placed, isLoaded, onTryAgain }: Props): ReactElement {
  const sought = useLoad(MY_ORDER, isLoaded ? null : { id: placed.id }, POLL_MS).answer?.data.order;
  const order = useLive(ORDER_UPDATED, { id: placed.id })?.orderUpdated ?? sought ?? placed;
  // A PENDING order vanishes if Redis loses its data. It comes back if the writer had taken it already.
  const isUnseen = sought === null && order.status === "PENDING";
  return (
    <>
      {isUnseen ? <Notice tone="wait">{UNSEEN}</Notice> : <OrderNotice order={order} />}
      {(isUnseen || order.status === "REJECTED") && <button onClick={onTryAgain}>Try again</button>}
    </>
  );
}
