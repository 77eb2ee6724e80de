import type { ReactElement } from "react";
import { Link } from "react-router";
import { graphql } from "../../generated";
import type { ReportRowFragment as Row } from "../../generated/graphql";
import { useRights } from "../auth/rights";
import { formatCount, formatList, formatMoney } from "../format";
import { t } from "../i18n";
import { totals } from "../money";
import { Empty } from "../ui/Empty";
import { Stat } from "../ui/Stat";
import { Table } from "../ui/Table";

graphql(`
  fragment ReportRow on ReportRow {
    voucher {
      id
      title
      shop {
        id
        name
      }
    }
    redeemedIn {
      id
      name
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
    redeemedAmount {
      amount
      currency
    }
  }
`);

function count(rows: Row[], kind: "confirmed" | "paid" | "refunded" | "redeemed"): number {
  return rows.reduce((sum, row) => sum + row[kind], 0);
}

function amount(rows: Row[], kind: "paid" | "refunded" | "redeemed"): string {
  return formatList(totals(rows.map((row) => row[`${kind}Amount`])).map(formatMoney));
}

function groups(rows: Row[], idOf: (row: Row) => string | undefined): { id: string; first: Row; rows: Row[] }[] {
  const ids = [...new Set(rows.map(idOf))].filter((id) => id !== undefined);
  return ids
    .map((id) => rows.filter((row) => idOf(row) === id))
    .map((own, place) => ({ id: ids[place]!, first: own[0]!, rows: own }));
}

/** A period's totals, its vouchers, and what each shop's tills have taken. */
export function Figures({ rows }: { rows: Row[] }): ReactElement {
  const { manages } = useRights();
  if (rows.length === 0) return <Empty title={t("Nothing happened in these days")} />;
  const shops = groups(rows, (row) => row.redeemedIn?.id);
  const paid = (rows: Row[]): string => t("{count, number} paid", { count: count(rows, "paid") });
  const refunded = (rows: Row[]): string => t("{count, number} refunded", { count: count(rows, "refunded") });
  const redeemed = (rows: Row[]): string => t("{count, number} redeemed", { count: count(rows, "redeemed") });
  return (
    <>
      <div className="stats">
        <Stat label={t("Orders")}>{formatCount(count(rows, "confirmed"))}</Stat>
        <Stat label={t("Paid")} note={paid(rows)}>
          {amount(rows, "paid")}
        </Stat>
        <Stat label={t("Refunded")} note={refunded(rows)}>
          {amount(rows, "refunded")}
        </Stat>
        <Stat label={t("Redeemed")} note={redeemed(rows)}>
          {amount(rows, "redeemed")}
        </Stat>
      </div>
      <Table
        headings={[t("Voucher"), t("Orders"), t("Paid"), t("Refunded")]}
        rows={groups(rows, (row) => row.voucher.id)}
      >
        {({ first: { voucher }, rows }) => (
          <>
            <td>
              {manages(voucher.shop.id) ? <Link to={`/sales/${voucher.id}`}>{voucher.title}</Link> : voucher.title}
              <small>{voucher.shop.name}</small>
            </td>
            <td>
              {t("{count, number} confirmed", { count: count(rows, "confirmed") })}
              <small>{redeemed(rows)}</small>
            </td>
            <td>
              {amount(rows, "paid")}
              <small>{paid(rows)}</small>
            </td>
            <td>
              {amount(rows, "refunded")}
              <small>{refunded(rows)}</small>
            </td>
          </>
        )}
      </Table>
      {shops.length > 0 && (
        <section className="stack" aria-label={t("Takings by shop")}>
          <h2>{t("Takings by shop")}</h2>
          <Table headings={[t("Shop"), t("Redeemed"), t("Buyers had paid")]} rows={shops}>
            {({ first, rows }) => (
              <>
                <td>{first.redeemedIn?.name}</td>
                <td>{redeemed(rows)}</td>
                <td>{amount(rows, "redeemed")}</td>
              </>
            )}
          </Table>
        </section>
      )}
    </>
  );
}
