import type { ReactElement } from "react";
import { useParams } from "react-router";
import { graphql } from "../../generated";
import type { CardsFragment } from "../../generated/graphql";
import { useLiveSales, useRestingPollMs } from "../api/useLiveSale";
import { useLoad } from "../api/useLoad";
import { t } from "../i18n";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Gallery } from "../ui/Picture";
import { VoucherCard } from "./VoucherCard";
import { Withdrawn } from "./Withdrawn";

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

// All visitors without an order get the same bytes, so the server keeps this answer for them.
const SHOP_VOUCHERS = graphql(`
  query ShopVouchers($shopId: ID!, $currentAfter: String, $plainAfter: String, $endedAfter: String) {
    shop(id: $shopId) {
      name
      address
      openHours
      images
    }
    current: vouchers(filter: { shopId: $shopId, listed: true, current: true }, first: 6, after: $currentAfter) {
      ...Cards
    }
    plain: vouchers(filter: { shopId: $shopId, listed: true, hasSale: false }, first: 3, after: $plainAfter) {
      ...Cards
    }
    ended: vouchers(filter: { shopId: $shopId, listed: true, current: false }, first: 3, after: $endedAfter) {
      ...Cards
    }
  }
`);

export function ShopVouchers(): ReactElement {
  const shopId = useParams().id!;
  const cursors = {
    currentAfter: usePages("current").after,
    plainAfter: usePages("plain").after,
    endedAfter: usePages("ended").after,
  };
  return (
    <Loaded load={useLoad(SHOP_VOUCHERS, { shopId, ...cursors }, useRestingPollMs())}>
      {({ shop, current, plain, ended }) =>
        shop ? (
          <>
            <Heading title={shop.name} detail={[shop.address, shop.openHours].filter(Boolean).join(" · ")} />
            {shop.images.length > 0 && <Gallery images={shop.images} />}
            {current.nodes.length === 0 && <Empty title={t("No sales right now")}>{t("Come back later.")}</Empty>}
            <Cards name="current" cards={current} />
            <Cards name="plain" title={t("In the shop only")} cards={plain} />
            <Cards name="ended" title={t("Past sales")} cards={ended} />
            <Withdrawn isWanted={(voucher) => voucher.shop.id === shopId} />
          </>
        ) : (
          <>
            <Empty title={t("There is no such shop")} />
            <Withdrawn isWanted={(voucher) => voucher.shop.id === shopId} />
          </>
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
        {useLiveSales(cards.nodes).map((voucher) => (
          <VoucherCard key={voucher.id} voucher={voucher} />
        ))}
      </div>
      <Pager pages={usePages(name)} page={cards.pageInfo} />
    </>
  );
}
