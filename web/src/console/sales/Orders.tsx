import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import type { OrderFilter, OrderStatus } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatEnum } from "../format";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Search } from "../ui/Search";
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

export function Orders({ voucherId, free }: { voucherId: string; free: boolean }): ReactElement {
  const [filter, setFilter] = useState<OrderFilter>({});
  const [task, setTask] = useState<OrderTask>();
  const pages = usePages();
  const load = useLoad(ORDERS, { filter: { ...filter, voucherId }, after: pages.after }, POLL_MS);

  function narrow(change: OrderFilter): void {
    setFilter((current) => ({ ...current, ...change }));
    pages.setTrail([]);
  }

  function closeDialog(): void {
    setTask(undefined);
    load.reload();
  }

  return (
    <section className="card" aria-label="Orders">
      <div className="toolbar">
        <h2>Orders</h2>
        <select
          aria-label="Status"
          onChange={({ target }) => narrow({ statuses: target.value ? [target.value as OrderStatus] : null })}
        >
          <option value="">All but rejected</option>
          {STATUSES.map((status) => (
            <option key={status} value={status}>
              {formatEnum(status)}
            </option>
          ))}
        </select>
        <Search label="Exact buyer id" onSearch={(text) => narrow({ buyerId: text || null })} />
      </div>
      <Loaded load={load}>
        {({ orders }) => (
          <>
            {orders.nodes.length > 0 ? (
              <OrdersTable orders={orders.nodes} free={free} onTask={setTask} />
            ) : (
              <Empty title={filter.statuses || filter.buyerId ? "No orders match" : "No orders yet"} />
            )}
            <Pager pages={pages} page={orders.pageInfo} />
          </>
        )}
      </Loaded>
      {task && <OrderDialog task={task} onClose={closeDialog} />}
    </section>
  );
}
