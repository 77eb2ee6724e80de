import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { VoucherCardFragment } from "../../generated/graphql";
import { formatValidity } from "../format";
import { t } from "../i18n";
import { Branches } from "./Branches";
import { Offer } from "./Offer";
import { Price } from "./Price";

graphql(`
  fragment VoucherCard on Voucher {
    ...Voucher
    ...Branches
    myOrders {
      ...MyOrder
    }
    allowance {
      ...Allowance
    }
    myEntry {
      ...MyEntry
    }
  }
`);

export function VoucherCard({ voucher }: { voucher: VoucherCardFragment }): ReactElement {
  const { title, subtitle, rules, price, value, validity, shop, alsoAt, sale, myOrders, allowance, myEntry } = voucher;
  return (
    <article className="card voucher" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {subtitle && <p className="muted">{subtitle}</p>}
        <Price price={price} value={value} />
        {rules && <small className="muted rules">{rules}</small>}
        {validity && <small className="muted">{t("Usable {when}", { when: formatValidity(validity) })}</small>}
        <Branches shop={shop} alsoAt={alsoAt} />
      </header>
      {sale ? (
        <Offer sale={sale} myOrders={myOrders} allowance={allowance} myEntry={myEntry} />
      ) : (
        <p className="muted">{t("Ask for this one in the shop.")}</p>
      )}
    </article>
  );
}
