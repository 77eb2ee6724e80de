import type { ReactElement } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { OrderCardFragment } from "../../generated/graphql";
import { useRestingPollMs } from "../api/useLiveSale";
import { useLoad } from "../api/useLoad";
import { useRefreshWhile } from "../api/useRefresh";
import { t } from "../i18n";
import { OrderCard } from "./OrderCard";

const STANDING_ORDERS = graphql(`
  query StandingOrders {
    myOrders(statuses: [CONFIRMED, PAID], first: 20) {
      nodes {
        ...OrderCard
      }
      pageInfo {
        hasNextPage
      }
    }
  }
`);

/** The buyer's unused orders for vouchers that are no longer listed. The voucher has left the page, but its codes still work. */
export function Withdrawn({
  isWanted,
}: {
  isWanted: (voucher: OrderCardFragment["voucher"]) => boolean;
}): ReactElement {
  const found = useLoad(STANDING_ORDERS, {}, useRestingPollMs()).answer?.data.myOrders;
  const orders = found?.nodes.filter(({ voucher }) => !voucher.listed && isWanted(voucher)) ?? [];
  useRefreshWhile(orders.length > 0);
  return (
    <>
      {orders.length > 0 && <h2>{t("No longer offered, but still yours")}</h2>}
      <div className="vouchers">
        {orders.map((order) => (
          <OrderCard key={order.id} order={order} />
        ))}
      </div>
      {found?.pageInfo.hasNextPage && <Link to="/mine">{t("All your orders are under My vouchers.")}</Link>}
    </>
  );
}
