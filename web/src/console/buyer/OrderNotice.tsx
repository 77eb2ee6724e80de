import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { MyOrderFragment } from "../../generated/graphql";
import { formatValidity } from "../format";
import { Countdown } from "../ui/Countdown";
import { Notice } from "../ui/Notice";
import { QrCode } from "../ui/QrCode";
import { wordOrder } from "./wording";

graphql(`
  fragment MyOrder on Order {
    id
    status
    payBy
    code
    rejectionReason
    ...Bought
  }
`);

export function OrderNotice({ order }: { order: MyOrderFragment }): ReactElement {
  const { id, status, code, payBy, usableFrom, usableUntil } = order;
  const { tone, title, detail } = wordOrder(order);
  const validity = formatValidity({ from: usableFrom, until: usableUntil });
  const stands = (status === "PAID" || status === "CONFIRMED") && !order.voucher.sale?.cancelledAt;
  return (
    <Notice tone={tone}>
      <div>
        <strong>{title}</strong>
        <p>{detail}</p>
        {stands && !code && payBy && <Countdown label="Time to pay" to={payBy} />}
        {stands && code && (
          <>
            <QrCode text={code} />
            <code className="code">{code}</code>
            {validity && <small>Usable {validity}</small>}
          </>
        )}
        <small>Order {id}</small>
      </div>
    </Notice>
  );
}
