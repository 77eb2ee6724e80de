import { type ReactElement, useState } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import { useClock } from "../api/clock";
import { useLoad } from "../api/useLoad";
import { formatCount, formatMoney, localTime, TIME_ZONE } from "../format";
import { Download } from "../orders/Download";
import { ShopChoice, useOwnShop } from "../shops/OwnShops";
import { useAddress } from "../ui/address";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Table } from "../ui/Table";

// A report reads every order of its period.
const POLL_MS = 60_000;

const REPORT = graphql(`
  query Report($from: DateTime!, $until: DateTime!, $shopId: ID, $after: String) {
    salesReport(from: $from, until: $until, shopId: $shopId, after: $after) {
      nodes {
        voucher {
          id
          title
          shop {
            name
          }
        }
        confirmed
        paid
        refunded
        redeemed
        paidAmount {
          ...Money
        }
        refundedAmount {
          ...Money
        }
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

export function Report(): ReactElement {
  const [{ get, set }, pages, shopId] = [useAddress(), usePages(), useOwnShop()];
  const today = localTime(useState(useClock())[0]).slice(0, 10);
  const [first, last] = [get("from") ?? `${today.slice(0, 8)}01`, get("to") ?? today];
  // `toJSON` is null for what is no date.
  const [from, until] = [new Date(`${first}T00:00`).toJSON(), new Date(`${last}T24:00`).toJSON()];
  const isPeriod = from && until && "1970" < from && from < until;
  const load = useLoad(REPORT, isPeriod ? { from, until, shopId, after: pages.after } : null, POLL_MS);
  return (
    <>
      <Heading title="Report" detail={`Each thing counts on the day on which it happened, in ${TIME_ZONE}.`} />
      <section className="card">
        <div className="toolbar">
          <Day label="First day" value={first} onChange={(day) => set("from", day, true)} />
          <Day label="Last day" value={last} onChange={(day) => set("to", day, true)} />
          <ShopChoice />
          {isPeriod && (
            <Download label="CSV of orders changed since the first day" filter={{ shopId, updatedSince: from }} />
          )}
        </div>
        {isPeriod ? (
          <Loaded load={load}>
            {({ salesReport: { nodes, pageInfo } }) => (
              <>
                {nodes.length === 0 ? (
                  <Empty title="Nothing happened in these days" />
                ) : (
                  <Table
                    headings={["Voucher", "Orders", "Paid", "Refunded"]}
                    rows={nodes.map((row) => ({ ...row, id: row.voucher.id }))}
                  >
                    {(row) => (
                      <>
                        <td>
                          <Link to={`/sales/${row.id}`}>{row.voucher.title}</Link>
                          <small>{row.voucher.shop.name}</small>
                        </td>
                        <td>
                          {formatCount(row.confirmed)} confirmed<small>{formatCount(row.redeemed)} redeemed</small>
                        </td>
                        <td>
                          {formatMoney(row.paidAmount)}
                          <small>{formatCount(row.paid)} paid</small>
                        </td>
                        <td>
                          {formatMoney(row.refundedAmount)}
                          <small>{formatCount(row.refunded)} refunded</small>
                        </td>
                      </>
                    )}
                  </Table>
                )}
                <Pager pages={pages} page={pageInfo} />
              </>
            )}
          </Loaded>
        ) : (
          <Empty title="Choose a first day, and a last one that is not before it" />
        )}
      </section>
    </>
  );
}

function Day({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (day: string) => void;
}): ReactElement {
  // A half-typed day has no value, and must not be replaced by the one in the address.
  const [typed, setTyped] = useState<string>();
  return (
    <label className="inline">
      {label}
      <input
        type="date"
        max="9999-12-30"
        value={typed ?? value}
        onBlur={() => setTyped(undefined)}
        onChange={({ target }) => {
          setTyped(target.value);
          if (target.value) onChange(target.value);
        }}
      />
    </label>
  );
}
