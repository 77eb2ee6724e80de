import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { VoucherCardFragment } from "../../generated/graphql";
import { formatMoney, formatValidity } from "../format";
import { Offer } from "./Offer";

graphql(`
  fragment VoucherCard on Voucher {
    ...Voucher
    myOrder {
      ...MyOrder
    }
    myEntry {
      ...MyEntry
    }
  }
`);

export function VoucherCard({ voucher }: { voucher: VoucherCardFragment }): ReactElement {
  const { title, subtitle, rules, price, value, validity, sale, myOrder, myEntry } = voucher;
  return (
    <article className="card voucher" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {subtitle && <p className="muted">{subtitle}</p>}
        <p className="price">
          <strong>{Number(price.amount) === 0 ? "Free" : formatMoney(price)}</strong>{" "}
          <span className="muted">worth {formatMoney(value)}</span>
        </p>
        {rules && <small className="muted rules">{rules}</small>}
        {validity && <small className="muted">Usable {formatValidity(validity)}</small>}
      </header>
      {sale ? (
        <Offer loaded={sale} myOrder={myOrder} myEntry={myEntry} />
      ) : (
        <p className="muted">Ask for this one in the shop.</p>
      )}
    </article>
  );
}
