import type { ReactElement } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { useServerClock } from "./useServerClock";
import { VoucherCard } from "./VoucherCard";

// A card opens up to two subscriptions, so a page of six stays within a buyer's rate limit.
const SHOP_VOUCHERS = graphql(`
  query ShopVouchers($shopId: ID!, $after: String) {
    shop(id: $shopId) {
      name
      address
      openHours
      vouchers(first: 6, after: $after) {
        nodes {
          ...VoucherCard
        }
        pageInfo {
          ...Page
        }
      }
    }
  }
`);

export function ShopVouchers({ shopId }: { shopId: string }): ReactElement {
  const pages = usePages();
  const load = useLoad(SHOP_VOUCHERS, { shopId, after: pages.after });
  const nowMs = useServerClock();
  return (
    <Loaded load={load}>
      {({ shop }) =>
        shop ? (
          <>
            <Heading title={shop.name} detail={[shop.address, shop.openHours].filter(Boolean).join(" · ")} />
            {shop.vouchers.nodes.length === 0 && <Empty title="No vouchers right now">Come back later.</Empty>}
            <div className="vouchers">
              {shop.vouchers.nodes.map((voucher) => (
                <VoucherCard key={voucher.id} voucher={voucher} nowMs={nowMs} />
              ))}
            </div>
            <Pager pages={pages} page={shop.vouchers.pageInfo} />
          </>
        ) : (
          <Empty title="There is no such shop" />
        )
      }
    </Loaded>
  );
}
