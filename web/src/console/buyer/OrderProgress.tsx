import { type ReactElement, useEffect } from "react";
import { graphql } from "../../generated";
import type { MyOrderFragment } from "../../generated/graphql";
import { useApi } from "../api/context";
import { useLive } from "../api/useLive";
import { useLoad } from "../api/useLoad";
import { t } from "../i18n";
import { Notice } from "../ui/Notice";
import { OrderNotice } from "./OrderNotice";
import { isReleased } from "./wording";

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
  isFollowed: boolean;
  isCalledOff: boolean;
  onTryAgain: () => void;
}

export function OrderProgress({ placed, isFollowed, isCalledOff, onTryAgain }: Props): ReactElement {
  const { refresh } = useApi();
  const heard = useLive(ORDER_UPDATED, isFollowed && !isReleased(placed) ? { id: placed.id } : null)?.orderUpdated;
  const sought = useLoad(MY_ORDER, placed.status === "PENDING" ? { id: placed.id } : null, POLL_MS).answer?.data.order;
  const order = heard ?? sought ?? placed;
  // A PENDING order vanishes if Redis loses its data. It comes back if the writer had taken it already.
  const isUnseen = sought === null && order.status === "PENDING";

  // The page's own query decides on a second try, and has the buyer's other orders.
  const news = order.status !== placed.status && order.status;
  useEffect(() => void (news && refresh()), [news, refresh]);

  return (
    <>
      {isUnseen ? (
        <Notice tone="wait">
          {t(
            "A fault on our side has hidden your order. If it was recorded, it will appear here. Trying again is safe.",
          )}
        </Notice>
      ) : (
        <OrderNotice order={order} isCalledOff={isCalledOff} />
      )}
      {(isUnseen || order.status === "REJECTED") && <button onClick={onTryAgain}>{t("Try again")}</button>}
    </>
  );
}
