import type { ReactElement } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { MineQuery, MyOrderFragment } from "../../generated/graphql";
import { useChange } from "../api/useChange";
import { useLoad } from "../api/useLoad";
import { formatMoney } from "../format";
import { DialogButton } from "../forms/DialogButton";
import { CANCEL_ORDER } from "../orders/OrderDialog";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { DrawCheck } from "./DrawCheck";
import { Line } from "./Line";
import { OrderNotice } from "./OrderNotice";

const MINE = graphql(`
  query Mine($orders: String, $entries: String) {
    myOrders(first: 6, after: $orders) {
      nodes {
        ...MyOrder
      }
      pageInfo {
        ...Page
      }
    }
    myEntries(first: 6, after: $entries) {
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
      <Heading title="My vouchers" />
      <Loaded load={useLoad(MINE, { orders: orders.after, entries: entries.after })}>
        {({ myOrders, myEntries }) => (
          <>
            {myOrders.nodes.length === 0 && <Empty title="You have no vouchers yet" />}
            <div className="vouchers">
              {myOrders.nodes.map((order) => (
                <OrderCard key={order.id} order={order} />
              ))}
            </div>
            <Pager pages={orders} page={myOrders.pageInfo} />
            {myEntries.nodes.length > 0 && <h2>Draws and waiting lists</h2>}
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

function OrderCard({ order }: { order: MyOrderFragment }): ReactElement {
  const change = useChange();
  const { id, status, offer, voucher } = order;
  return (
    <article className="card voucher" aria-label={offer.title}>
      <header>
        <h2>{offer.title}</h2>
        {offer.subtitle && <p className="muted">{offer.subtitle}</p>}
        <p>
          Worth {formatMoney(offer.value)} at <Link to={`/buy/${voucher.shop.id}`}>{voucher.shop.name}</Link>
        </p>
        {offer.rules && <small className="muted rules">{offer.rules}</small>}
      </header>
      <OrderNotice order={order} />
      <DialogButton
        label="Give it up"
        hidden={status !== "CONFIRMED"}
        title={`Give up ${offer.title}?`}
        action="Cancel my order"
        onSubmit={() => change(CANCEL_ORDER, { id })}
      >
        <p>It goes to somebody else, and you cannot order it again.</p>
      </DialogButton>
    </article>
  );
}

function EntryCard({ entry }: { entry: MineQuery["myEntries"]["nodes"][number] }): ReactElement {
  const { title, shop, sale } = entry.voucher;
  return (
    <article className="card voucher" aria-label={`The line for ${title}`}>
      <header>
        <h2>{title}</h2>
        <Link to={`/buy/${shop.id}`}>{shop.name}</Link>
      </header>
      {sale && <Line sale={sale} entry={entry} />}
      {sale?.draw && <DrawCheck draw={sale.draw} ticket={entry.ticket} />}
    </article>
  );
}
