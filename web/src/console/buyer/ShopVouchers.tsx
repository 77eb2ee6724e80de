import type { ReactElement } from "react";
import { useParams } from "react-router";
import { graphql } from "../../generated";
import type { CardsFragment } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { VoucherCard } from "./VoucherCard";

graphql(`
  fragment Cards on VoucherConnection {
    nodes {
      ...VoucherCard
    }
    pageInfo {
      ...Page
    }
  }
`);

// A card opens up to two subscriptions, so these pages stay within a buyer's rate limit.
const SHOP_VOUCHERS = graphql(`
  query ShopVouchers($shopId: ID!, $current: String, $plain: String, $ended: String) {
    shop(id: $shopId) {
      name
      address
      openHours
    }
    current: vouchers(filter: { shopId: $shopId, listed: true, current: true }, first: 6, after: $current) {
      ...Cards
    }
    plain: vouchers(filter: { shopId: $shopId, listed: true, hasSale: false }, first: 3, after: $plain) {
      ...Cards
    }
    ended: vouchers(filter: { shopId: $shopId, listed: true, current: false }, first: 3, after: $ended) {
      ...Cards
    }
  }
`);

export function ShopVouchers(): ReactElement {
  const [current, plain, ended] = [usePages("current").after, usePages("plain").after, usePages("ended").after];
  return (
    <Loaded load={useLoad(SHOP_VOUCHERS, { shopId: useParams().id!, current, plain, ended })}>
      {({ shop, current, plain, ended }) =>
        shop ? (
          <>
            <Heading title={shop.name} detail={[shop.address, shop.openHours].filter(Boolean).join(" · ")} />
            {current.nodes.length === 0 && <Empty title="No sales right now">Come back later.</Empty>}
            <Cards name="current" cards={current} />
            <Cards name="plain" title="In the shop only" cards={plain} />
            <Cards name="ended" title="Past sales" cards={ended} />
          </>
        ) : (
          <Empty title="There is no such shop" />
        )
      }
    </Loaded>
  );
}

function Cards({ name, title, cards }: { name: string; title?: string; cards: CardsFragment }): ReactElement {
  return (
    <>
      {title && cards.nodes.length > 0 && <h2>{title}</h2>}
      <div className="vouchers">
        {cards.nodes.map((voucher) => (
          <VoucherCard key={voucher.id} voucher={voucher} />
        ))}
      </div>
      <Pager pages={usePages(name)} page={cards.pageInfo} />
    </>
  );
}
