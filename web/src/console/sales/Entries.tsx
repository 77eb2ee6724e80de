import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { SaleFragment } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatCount, formatTime } from "../format";
import { t } from "../i18n";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Table } from "../ui/Table";

const ENTRIES = graphql(`
  query Entries($voucherId: ID!, $after: String) {
    entries(voucherId: $voucherId, first: 10, after: $after) {
      nodes {
        id
        status
        buyerId
        createdAt
        ticket
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

export function Entries({ sale: { id, waiting, draw } }: { sale: SaleFragment }): ReactElement {
  const pages = usePages();
  return (
    <section className="card" aria-label={t("Line")}>
      <h2>{t("Line")}</h2>
      <Facts
        facts={[
          [t("Waiting now"), formatCount(waiting)],
          [t("In the draw"), draw && formatCount(draw.entrants)],
          [t("Seed’s hash"), draw && <code>{draw.seedHash}</code>],
          [t("Seed"), draw && (draw.seed ? <code>{draw.seed}</code> : t("secret until entries close"))],
        ]}
      />
      <Loaded load={useLoad(ENTRIES, { voucherId: id, after: pages.after })}>
        {({ entries }) => (
          <>
            {entries.nodes.length === 0 ? (
              <Empty title={t("Nobody has joined")} />
            ) : (
              <Table headings={[t("Buyer"), t("Status"), t("Joined"), t("Ticket")]} rows={entries.nodes}>
                {({ buyerId, status, createdAt, ticket }) => (
                  <>
                    <td>{buyerId}</td>
                    <td>
                      <Badge value={status} />
                    </td>
                    <td>
                      <small>{formatTime(createdAt)}</small>
                    </td>
                    <td>{ticket && <code title={ticket}>{ticket.slice(0, 12)}…</code>}</td>
                  </>
                )}
              </Table>
            )}
            <Pager pages={pages} page={entries.pageInfo} />
          </>
        )}
      </Loaded>
    </section>
  );
}
