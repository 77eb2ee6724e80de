import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import type { OrderStatus } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatEnum } from "../format";
import { useAddress } from "../ui/address";
import { Choice } from "../ui/Choice";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Search } from "../ui/Search";
import { Download } from "./Download";
import { OrderDialog, type OrderTask } from "./OrderDialog";
import { OrdersTable } from "./OrdersTable";

const POLL_MS = 2000;

// PENDING orders are not in MySQL yet, so they cannot be listed.
const STATUSES: OrderStatus[] = ["CONFIRMED", "PAID", "REDEEMED", "CANCELLED", "EXPIRED", "REFUNDED", "REJECTED"];

const ORDERS = graphql(`
  query Orders($filter: OrderFilter!, $after: String) {
    orders(filter: $filter, first: 10, after: $after) {
      nodes {
        ...OrderRow
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

const ORDER = graphql(`
  query Order($id: ID!) {
    order(id: $id) {
      ...OrderRow
    }
  }
`);

/** One voucher's orders, or all that the token may see. */
export function Orders({ voucherId }: { voucherId?: string }): ReactElement {
  const [{ get }, pages] = [useAddress(), usePages()];
  const [task, setTask] = useState<OrderTask>();
  const status = STATUSES.find((known) => known === get("status"));
  const filter = { voucherId, statuses: status && [status], buyerId: get("buyer"), paymentReference: get("reference") };
  // The CSV marks an id with an apostrophe.
  const id = voucherId ? undefined : get("id")?.normalize("NFKC").replace(/^'/, "");
  const list = useLoad(ORDERS, id ? null : { filter, after: pages.after }, POLL_MS);
  const one = useLoad(ORDER, id ? { id } : null, POLL_MS);

  return (
    <section className="card" aria-label="Orders">
      <div className="toolbar">
        {voucherId ? <h2>Orders</h2> : <Search name="id" label="Order id" />}
        {!id && (
          <>
            <Search name="reference" label="Payment reference" />
            <Search name="buyer" label="Exact buyer id" />
            <Choice name="status" label="Status">
              <option value="">All but rejected</option>
              {STATUSES.map((status) => (
                <option key={status} value={status}>
                  {formatEnum(status)}
                </option>
              ))}
            </Choice>
            <Download filter={filter} />
          </>
        )}
      </div>
      {id ? (
        <Loaded load={one}>
          {({ order }) =>
            order ? <OrdersTable orders={[order]} onTask={setTask} /> : <Empty title="You have no order with that id" />
          }
        </Loaded>
      ) : (
        <Loaded load={list}>
          {({ orders }) => (
            <>
              {orders.nodes.length > 0 ? (
                <OrdersTable orders={orders.nodes} onTask={setTask} />
              ) : (
                <Empty
                  title={status || filter.buyerId || filter.paymentReference ? "No orders match" : "No orders yet"}
                />
              )}
              <Pager pages={pages} page={orders.pageInfo} />
            </>
          )}
        </Loaded>
      )}
      {task && <OrderDialog task={task} onClose={() => setTask(undefined)} />}
    </section>
  );
}
