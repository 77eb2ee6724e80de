import type { ReactElement } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { MineQuery } from "../../generated/graphql";
import { useChange } from "../api/useChange";
import { useLoad } from "../api/useLoad";
import { formatMoney } from "../format";
import { DialogButton } from "../forms/DialogButton";
import { t } from "../i18n";
import { CANCEL_ORDER } from "../orders/OrderDialog";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Branches } from "./Branches";
import { DrawCheck } from "./DrawCheck";
import { Line } from "./Line";
import { OrderNotice } from "./OrderNotice";

const MINE = graphql(`
  query Mine($ordersAfter: String, $entriesAfter: String) {
    myOrders(first: 6, after: $ordersAfter) {
      nodes {
        ...MyOrder
        voucher {
          ...Branches
          allowance {
            ordersLeft
          }
        }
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

function OrderCard({ order }: { order: MineQuery["myOrders"]["nodes"][number] }): ReactElement {
  const change = useChange();
  const { id, status, offer, voucher } = order;
  return (
    <article className="card voucher" aria-label={offer.title}>
      <header>
        <h2>{offer.title}</h2>
        {offer.subtitle && <p className="muted">{offer.subtitle}</p>}
        <p>
          <Link to={`/buy/${voucher.shop.id}`}>{voucher.shop.name}</Link> ·{" "}
          {t("worth {value}", { value: formatMoney(offer.value) })}
        </p>
        {offer.rules && <small className="muted rules">{offer.rules}</small>}
        <Branches shop={voucher.shop} alsoAt={voucher.alsoAt} />
      </header>
      <OrderNotice order={order} isCalledOff={!!voucher.sale?.cancelledAt} />
      <DialogButton
        label={t("Give it up")}
        hidden={status !== "CONFIRMED"}
        title={t("Give up {title}?", { title: offer.title })}
        action={t("Cancel my order")}
        onSubmit={() => change(CANCEL_ORDER, { id })}
      >
        <p>
          {voucher.allowance?.ordersLeft
            ? t("It goes to somebody else. You can try again only so often.")
            : t("It goes to somebody else, and you cannot order it again.")}
        </p>
      </DialogButton>
    </article>
  );
}

function EntryCard({ entry }: { entry: MineQuery["myEntries"]["nodes"][number] }): ReactElement {
  const { title, shop, sale } = entry.voucher;
  return (
    <article className="card voucher" aria-label={t("The line for {title}", { title })}>
      <header>
        <h2>{title}</h2>
        <Link to={`/buy/${shop.id}`}>{shop.name}</Link>
      </header>
      {sale && <Line sale={sale} entry={entry} />}
      {sale?.draw && <DrawCheck draw={sale.draw} entry={entry} />}
    </article>
  );
}
