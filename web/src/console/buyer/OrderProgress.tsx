import { type ReactElement, useEffect } from "react";
import { graphql } from "../../generated";
import type { MyOrderFragment, VoucherFragment } from "../../generated/graphql";
import { useApi } from "../api/context";
import { useLive } from "../api/useLive";
import { useLoad } from "../api/useLoad";
import { t } from "../i18n";
import { Notice } from "../ui/Notice";
import { OrderNotice } from "./OrderNotice";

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
  voucher: VoucherFragment;
  isFollowed: boolean;
  isInTotal: boolean;
  onTryAgain: () => void;
}

export function OrderProgress({ placed, voucher, isFollowed, isInTotal, onTryAgain }: Props): ReactElement {
  const { refresh } = useApi();
  const heard = useLive(ORDER_UPDATED, isFollowed ? { id: placed.id } : null)?.orderUpdated;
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
        <OrderNotice order={order} isCalledOff={!!voucher.sale?.cancelledAt} isInTotal={isInTotal}>
          <OwnTerms offer={order.offer} voucher={voucher} />
        </OrderNotice>
      )}
      {(isUnseen || order.status === "REJECTED") && <button onClick={onTryAgain}>{t("Try again")}</button>}
    </>
  );
}

/** The card above shows the voucher as it is now. If that has been edited since, the order says what it was sold as. */
function OwnTerms({
  offer,
  voucher,
}: {
  offer: MyOrderFragment["offer"];
  voucher: VoucherFragment;
}): ReactElement | null {
  const { title, subtitle, rules } = offer;
  if (title === voucher.title && subtitle === voucher.subtitle && rules === voucher.rules) return null;
  const lines = [t("This order keeps the terms that it was sold with:"), title, subtitle, rules ?? t("No rules")];
  return <small className="rules">{lines.filter(Boolean).join("\n")}</small>;
}
