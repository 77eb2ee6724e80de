import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import type { OrderStatus } from "../../generated/graphql";
import { useClock } from "../api/clock";
import { useLoad } from "../api/useLoad";
import { localTime } from "../format";
import { t } from "../i18n";
import { useAddress } from "../ui/address";
import { wordState } from "../ui/Badge";
import { Choice } from "../ui/Choice";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Search } from "../ui/Search";
import type { OrderTask } from "./actions";
import { unmarked } from "./csv";
import { Download } from "./Download";
import { OrderDialog } from "./OrderDialog";
import { OrdersTable } from "./OrdersTable";
import { ORDER } from "./queries";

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

/** One voucher's orders, or all that the token may see. */
export function Orders({ voucherId }: { voucherId?: string }): ReactElement {
  const [{ get }, pages] = [useAddress(), usePages()];
  const [task, setTask] = useState<OrderTask>();
  const status = STATUSES.find((known) => known === get("status"));
  const [buyerId, paymentReference, typedId] = ["buyer", "reference", "id"].map(
    (name) => unmarked(get(name) ?? "") || null,
  );
  const lapsed = get("status") === "LAPSED" || null;
  const filter = { voucherId, statuses: status && [status], lapsed, buyerId, paymentReference };
  const id = voucherId ? undefined : typedId?.normalize("NFKC");
  const today = localTime(useState(useClock())[0]).slice(0, 10);
  const list = useLoad(ORDERS, id ? null : { filter, after: pages.after }, POLL_MS);
  const one = useLoad(ORDER, id ? { id } : null, POLL_MS);

  return (
    <section className="card" aria-label={t("Orders")}>
      <div className="toolbar">
        {voucherId ? <h2>{t("Orders")}</h2> : <Search name="id" label={t("Order id")} />}
        {!id && (
          <>
            <Search name="reference" label={t("Payment reference")} />
            <Search name="buyer" label={t("Exact buyer id")} />
            <Choice name="status" label={t("Status")}>
              <option value="">{t("All but rejected")}</option>
              {STATUSES.map((status) => (
                <option key={status} value={status}>
                  {wordState(status)}
                </option>
              ))}
              <option value="LAPSED">{t("Lapsed, to refund")}</option>
            </Choice>
            <Download
              filter={filter}
              name={[voucherId, get("status")?.toLowerCase(), today].filter(Boolean).join("-")}
            />
          </>
        )}
      </div>
      {id ? (
        <Loaded load={one}>
          {({ order }) =>
            order ? (
              <OrdersTable orders={[order]} onTask={setTask} />
            ) : (
              <Empty title={t("You have no order with that id")} />
            )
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
                  title={status || lapsed || buyerId || paymentReference ? t("No orders match") : t("No orders yet")}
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
