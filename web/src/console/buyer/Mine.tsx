import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { MineQuery } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { t } from "../i18n";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { ShopLink } from "./Branches";
import { DrawCheck } from "./DrawCheck";
import { Line } from "./Line";
import { OrderCard } from "./OrderCard";

const MINE = graphql(`
  query Mine($ordersAfter: String, $entriesAfter: String) {
    myOrders(first: 6, after: $ordersAfter) {
      nodes {
        ...OrderCard
      }
      pageInfo {
        ...Page
      }
    }
    myEntries(first: 6, after: $entriesAfter) {
      nodes {
        ...MyEntry
        voucher {
          ...Voucher
        }
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

/** All of a buyer's orders and entries, whether or not the shop still lists their vouchers. */
export function Mine(): ReactElement {
  const [orders, entries] = [usePages("orders"), usePages("entries")];
  return (
    <>
      <Heading title={t("My vouchers")} />
      <Loaded load={useLoad(MINE, { ordersAfter: orders.after, entriesAfter: entries.after })}>
        {({ myOrders, myEntries }) => (
          <>
            {myOrders.nodes.length === 0 && <Empty title={t("You have no vouchers yet")} />}
            <div className="vouchers">
              {myOrders.nodes.map((order) => (
                <OrderCard key={order.id} order={order} />
              ))}
            </div>
            <Pager pages={orders} page={myOrders.pageInfo} />
            {myEntries.nodes.length > 0 && <h2>{t("Draws and waiting lists")}</h2>}
            <div className="vouchers">
              {myEntries.nodes.map((entry) => (
                <EntryCard key={entry.id} entry={entry} />
              ))}
            </div>
            <Pager pages={entries} page={myEntries.pageInfo} />
          </>
        )}
      </Loaded>
    </>
  );
}

function EntryCard({ entry }: { entry: MineQuery["myEntries"]["nodes"][number] }): ReactElement {
  const { title, shop, sale } = entry.voucher;
  return (
    <article className="card voucher" aria-label={t("The line for {title}", { title })}>
      <header>
        <h2>{title}</h2>
        <ShopLink shop={shop} />
      </header>
      {sale && <Line sale={sale} entry={entry} />}
      {sale?.draw && <DrawCheck sale={sale} draw={sale.draw} entry={entry} />}
    </article>
  );
}
