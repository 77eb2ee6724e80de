import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { VoucherCardFragment } from "../../generated/graphql";
import { formatValidity } from "../format";
import { t } from "../i18n";
import { Gallery } from "../ui/Picture";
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
  const { title, subtitle, rules, images, price, value, validity, shop, alsoAt, sale } = voucher;
  return (
    <article className="card voucher" aria-label={title}>
      {images.length > 0 && <Gallery images={images} />}
      <header>
        <h2>{title}</h2>
        {subtitle && <p className="muted">{subtitle}</p>}
        <Price price={price} value={value} />
        {rules && <small className="muted rules">{rules}</small>}
        {validity && <small className="muted">{t("Usable {when}", { when: formatValidity(validity) })}</small>}
        <Branches shop={shop} alsoAt={alsoAt} />
      </header>
      {sale ? <Offer voucher={voucher} sale={sale} /> : <p className="muted">{t("Ask for this one in the shop.")}</p>}
    </article>
  );
}
