import type { ReactElement } from "react";
import type { MyOrderFragment, VoucherFragment } from "../../generated/graphql";
import { useRefreshWhile } from "../api/useRefresh";
import { formatList, formatMoney } from "../format";
import { t } from "../i18n";
import { totals } from "../money";
import { Notice } from "../ui/Notice";
import { OrderProgress } from "./OrderProgress";
import { isReleased } from "./wording";

/** A socket takes only so many subscriptions. With more orders than this, the page loads anew every few seconds. */
const MOST_FOLLOWED = 5;

interface Props {
  orders: MyOrderFragment[];
  voucher: VoucherFragment;
  onTryAgain: () => void;
}

/** A buyer's orders for one voucher, with one sum to pay for all that are unpaid. */
export function OwnOrders({ orders, voucher, onTryAgain }: Props): ReactElement {
  const open = orders.filter((order) => !isReleased(order) && order.status !== "REDEEMED");
  const followed = [...orders.filter(({ status }) => status === "REDEEMED"), ...open].slice(-MOST_FOLLOWED);
  useRefreshWhile(open.length > MOST_FOLLOWED);

  const unpaid = voucher.sale?.cancelledAt ? [] : orders.filter(({ status, code }) => status === "CONFIRMED" && !code);
  const amount = formatList(totals(unpaid.map(({ offer }) => offer.price)).map(formatMoney));
  return (
    <>
      {unpaid.length > 1 && (
        <Notice tone="good">
          <strong>
            {t("Pay the shop {amount} for your {count, number} orders to get their codes.", {
              amount,
              count: unpaid.length,
            })}
          </strong>
        </Notice>
      )}
      {orders.map((order) => (
        <OrderProgress
          key={order.id}
          placed={order}
          voucher={voucher}
          isFollowed={followed.includes(order)}
          isInTotal={unpaid.length > 1}
          onTryAgain={onTryAgain}
        />
      ))}
    </>
  );
}
