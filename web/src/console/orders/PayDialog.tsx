import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import type { OrderRowFragment } from "../../generated/graphql";
import { useChange } from "../api/useChange";
import { useLoad } from "../api/useLoad";
import { formatMoney } from "../format";
import { Field } from "../forms/Field";
import { FormDialog } from "../forms/FormDialog";
import { t } from "../i18n";
import { times } from "../money";

const UNPAID = graphql(`
  query Unpaid($voucherId: ID!, $buyerId: ID!) {
    orders(filter: { voucherId: $voucherId, buyerId: $buyerId, statuses: [CONFIRMED] }) {
      nodes {
        id
      }
    }
  }
`);

const PAY_ORDERS = graphql(`
  mutation PayOrders($ids: [ID!]!, $reference: String!) {
    payload: payOrders(ids: $ids, paymentReference: $reference) {
      userErrors {
        ...Problem
      }
    }
  }
`);

interface Props {
  order: OrderRowFragment;
  title: string;
  onClose: () => void;
}

/** Pays an order, and under the same reference any other that its buyer has in the sale. */
export function PayDialog({ order: { id, buyerId, voucher, offer }, ...dialog }: Props): ReactElement {
  const change = useChange();
  const [ticked, setTicked] = useState<string[]>([]);
  const unpaid = useLoad(UNPAID, { voucherId: voucher.id, buyerId }).answer?.data.orders.nodes ?? [];
  // One that is ticked stays, so that a repeat after a lost answer is the same payment.
  const others = [...new Set([...unpaid.map((it) => it.id), ...ticked])].filter((other) => other !== id).sort();
  const amount = formatMoney(times(offer.price, 1 + ticked.length));
  return (
    <FormDialog
      {...dialog}
      action={t("Record payment")}
      read={(values) => values.text("paymentReference")!}
      onSubmit={(reference) => change(PAY_ORDERS, { ids: [id, ...ticked], reference })}
    >
      <p>{t("The buyer has paid {amount}, and gets a code for each order.", { amount })}</p>
      <Field name="paymentReference" label={t("Payment reference")} hint={t("From your payment provider.")} required />
      {others.length > 0 && (
        <fieldset>
          <legend>{t("The same payment is also for")}</legend>
          {others.map((other) => (
            <label key={other}>
              <input
                type="checkbox"
                checked={ticked.includes(other)}
                onChange={({ target }) =>
                  setTicked(target.checked ? [...ticked, other] : ticked.filter((it) => it !== other))
                }
              />
              {t("Order {id}", { id: other })}
            </label>
          ))}
        </fieldset>
      )}
    </FormDialog>
  );
}
