import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { OverviewQuery } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatCount, formatTime } from "../format";
import { href } from "../route";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { SystemStats } from "./SystemStats";

const POLL_MS = 2000;

const OVERVIEW = graphql(`
  query Overview($after: String) {
    vouchers(filter: { hasSale: true }, after: $after) {
      nodes {
        id
        title
        listed
        shop {
          name
        }
        sale {
          ...Sale
        }
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

export function Overview(): ReactElement {
  const pages = usePages();
  const load = useLoad(OVERVIEW, { after: pages.after }, POLL_MS);
  return (
    <>
      <Heading title="Sales">
        <a className="button primary" href={href({ section: "setup" })}>
          New sale
        </a>
      </Heading>
      <SystemStats />
      <section className="card">
        <Loaded load={load}>
          {({ vouchers }) => (
            <>
              {vouchers.nodes.length > 0 ? (
                <SalesTable vouchers={vouchers.nodes} />
              ) : (
                <Empty title="No sales yet">Set up a shop and a voucher, and its sale appears here.</Empty>
              )}
              <Pager pages={pages} page={vouchers.pageInfo} />
            </>
          )}
        </Loaded>
      </section>
    </>
  );
}

function SalesTable({ vouchers }: { vouchers: OverviewQuery["vouchers"]["nodes"] }): ReactElement {
  return (
    <table>
      <thead>
        <tr>
          <th>Voucher</th>
          <th>State</th>
          <th>Sold</th>
          <th>Window</th>
        </tr>
      </thead>
      <tbody>
        {vouchers.map(
          ({ id, title, listed, shop, sale }) =>
            sale && (
              <tr key={id}>
                <td>
                  <a href={href({ section: "sales", id })}>{title}</a>
                  <small>{shop.name}</small>
                </td>
                <td>
                  <Badge value={listed ? sale.state : "UNLISTED"} />
                </td>
                <td>
                  {formatCount(sale.sold)} <span className="muted">of {formatCount(sale.stock)}</span>
                  <progress value={sale.sold} max={sale.stock} aria-hidden />
                </td>
                <td>
                  <small>{formatTime(sale.beginsAt)}</small>
                  <small>to {formatTime(sale.endsAt)}</small>
                </td>
              </tr>
            ),
        )}
      </tbody>
    </table>
  );
}
