import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import { newKey } from "../api/retry";
import { useChange } from "../api/useChange";
import { useLoad } from "../api/useLoad";
import { formatMoney } from "../format";
import { Field, NumberField } from "../forms/Field";
import { FormDialog } from "../forms/FormDialog";
import { t } from "../i18n";
import { minus } from "../money";
import { Dialog } from "../ui/Dialog";
import { Facts } from "../ui/Facts";
import { Loaded } from "../ui/Loaded";
import { ORDER } from "./queries";

const POLL_MS = 2000;

const REFUND_ORDER = graphql(`
  mutation RefundOrder($id: ID!, $amount: Decimal, $reference: String!, $text: String, $evenIfUsed: Boolean!) {
    payload: refundOrder(id: $id, amount: $amount, reference: $reference, reason: $text, evenIfUsed: $evenIfUsed) {
      userErrors {
        ...Problem
      }
    }
  }
`);

interface Props {
  id: string;
  title: string;
  onClose: () => void;
}

/**
 * It reads the order anew, since somebody else may be working the same list. Each dialog has a reference of its own, so a
 * repeat is harmless, and the slower of two people is refused.
 */
export function RefundDialog({ id, ...dialog }: Props): ReactElement {
  const [change, [key], load] = [useChange(), useState(newKey), useLoad(ORDER, { id }, POLL_MS)];
  const order = load.answer?.data.order;
  // A scan that comes while the dialog is open must refuse the refund.
  const [wasUsed, setWasUsed] = useState<boolean>();
  if (order && wasUsed === undefined) setWasUsed(order.status === "REDEEMED");
  if (!order) {
    return (
      <Dialog {...dialog}>
        <Loaded load={load}>{() => t("There is no such order.")}</Loaded>
      </Dialog>
    );
  }

  const left = minus(order.offer.price, order.refundedAmount);
  return (
    <FormDialog
      {...dialog}
      action={t("Record refund")}
      read={(values) => ({
        amount: values.money("amount")?.amount,
        reference: values.text("reference") ?? `console-${key}`,
        text: values.text("reason"),
      })}
      onSubmit={(input) => change(REFUND_ORDER, { id, ...input, evenIfUsed: !!wasUsed })}
    >
      <Facts
        facts={[
          [t("Left to refund"), formatMoney(left)],
          [t("Payment reference"), order.paymentReference],
        ]}
      />
      <p>
        {wasUsed
          ? t("The code has been used. The order stays redeemed, and its unit stays sold.")
          : t("A part leaves the code working. All that is left voids it, and frees its unit.")}{" "}
        {t("No money moves: return it once the refund is recorded.")}
      </p>
      <input type="hidden" name="currency" value={left.currency} />
      <NumberField name="amount" label={t("Amount")} initial={left.amount} required />
      <Field name="reference" label={t("Refund reference")} />
      <Field name="reason" label={t("Reason")} hint={t("It goes into the order’s history, with your name.")} />
    </FormDialog>
  );
}
