import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { VoucherCardFragment } from "../../generated/graphql";
import { formatMoney } from "../format";
import { Offer } from "./Offer";

graphql(`
  fragment VoucherCard on Voucher {
    id
    title
    subtitle
    rules
    price {
      amount
      currency
    }
    value {
      amount
      currency
    }
    sale {
      ...Sale
    }
    myOrder {
      ...MyOrder
    }
  }
`);

export function VoucherCard({ voucher, nowMs }: { voucher: VoucherCardFragment; nowMs?: number }): ReactElement {
  const { title, subtitle, rules, price, value, sale, myOrder } = voucher;
  return (
    <article className="card voucher" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {subtitle && <p className="muted">{subtitle}</p>}
        <p className="price">
          <strong>{Number(price.amount) === 0 ? "Free" : formatMoney(price)}</strong>{" "}
          <span className="muted">worth {formatMoney(value)}</span>
        </p>
        {rules && <small className="muted">{rules}</small>}
      </header>
      {sale ? (
        <Offer loaded={sale} myOrder={myOrder ?? undefined} nowMs={nowMs} />
      ) : (
        <p className="muted">Ask for this one in the shop.</p>
      )}
    </article>
  );
}
