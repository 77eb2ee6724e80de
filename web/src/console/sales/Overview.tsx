import type { ReactElement } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { VoucherFilter, VoucherFragment } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { formatCount, formatTime } from "../format";
import { type Message, t } from "../i18n";
import { ShopChoice, useOwnShop } from "../shops/OwnShops";
import { useAddress } from "../ui/address";
import { SaleBadges } from "../ui/Badge";
import { Choice } from "../ui/Choice";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { Pager, usePages } from "../ui/Pager";
import { Search } from "../ui/Search";
import { Table } from "../ui/Table";
import { SystemStats } from "./SystemStats";

const POLL_MS = 2000;

const KINDS: Record<string, { label: Message; filter: VoucherFilter }> = {
  "": { label: "All vouchers", filter: {} },
  current: { label: "Open or upcoming", filter: { current: true } },
  ended: { label: "Ended", filter: { current: false } },
  unlisted: { label: "Drafts and unlisted", filter: { listed: false } },
  plain: { label: "Without a sale", filter: { hasSale: false } },
};

const OVERVIEW = graphql(`
  query Overview($filter: VoucherFilter!, $after: String) {
    vouchers(filter: $filter, after: $after) {
      nodes {
        ...Voucher
      }
      pageInfo {
        ...Page
      }
    }
  }
`);

export function Overview(): ReactElement {
  const [{ get }, pages, { isAdmin }] = [useAddress(), usePages(), useRights()];
  const shopId = useOwnShop(isAdmin);
  const filter = { ...KINDS[get("show") ?? ""]?.filter, title: get("title"), shopId };
  const load = useLoad(OVERVIEW, { filter, after: pages.after }, POLL_MS);
  return (
    <>
      <Heading title={t("Sales")}>
        <Link className="button primary" to={shopId ? `/setup/${shopId}` : "/setup"}>
          {t("New sale")}
        </Link>
      </Heading>
      {isAdmin && <SystemStats />}
      <section className="card">
        <div className="toolbar">
          <h2>{t("Vouchers")}</h2>
          {shopId && <ShopChoice seesAll={isAdmin} />}
          <Choice name="show" label={t("Show")}>
            {Object.entries(KINDS).map(([value, { label }]) => (
              <option key={value} value={value}>
                {t(label)}
              </option>
            ))}
          </Choice>
          <Search name="title" label={t("Find a title")} />
        </div>
        <Loaded load={load}>
          {({ vouchers }) => (
            <>
              {vouchers.nodes.length > 0 ? (
                <Table headings={[t("Voucher"), t("State"), t("Sold"), t("Window")]} rows={vouchers.nodes}>
                  {(voucher) => <Cells voucher={voucher} />}
                </Table>
              ) : get("show") || get("title") ? (
                <Empty title={t("No vouchers match")} />
              ) : (
                <Empty title={t("No sales yet")}>{t("Set up a voucher, and its sale appears here.")}</Empty>
              )}
              <Pager pages={pages} page={vouchers.pageInfo} />
            </>
          )}
        </Loaded>
      </section>
    </>
  );
}

function Cells({ voucher: { id, title, listed, blocked, shop, sale } }: { voucher: VoucherFragment }): ReactElement {
  // A branch's list also has the chain's vouchers, whose pages only the head shop's staff can open.
  const isOwn = useRights().manages(shop.id);
  return (
    <>
      <td>
        {isOwn ? <Link to={`/sales/${id}`}>{title}</Link> : title}
        <small>{isOwn ? shop.name : t("Run by {shop}", { shop: shop.name })}</small>
      </td>
      <td>
        <SaleBadges listed={listed} blocked={blocked} sale={sale} />
      </td>
      <td>
        {sale && (
          <>
            {formatCount(sale.sold)} <span className="muted">{t("of {stock, number}", { stock: sale.stock })}</span>
            <progress value={sale.sold} max={sale.stock} aria-hidden />
          </>
        )}
      </td>
      <td>
        {sale && (
          <>
            <small>{formatTime(sale.beginsAt)}</small>
            <small>{t("to {time}", { time: formatTime(sale.endsAt) })}</small>
          </>
        )}
      </td>
    </>
  );
}
