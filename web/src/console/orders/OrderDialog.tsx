import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { OrderRowFragment } from "../../generated/graphql";
import { useClock } from "../api/clock";
import { useChange } from "../api/useChange";
import { formatMoney } from "../format";
import { Field } from "../forms/Field";
import { FormDialog } from "../forms/FormDialog";
import { t } from "../i18n";
import { Facts } from "../ui/Facts";
import { PayDialog } from "./PayDialog";

export const CANCEL_ORDER = graphql(`
  mutation CancelOrder($id: ID!) {
    payload: cancelOrder(id: $id) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const REFUND_ORDER = graphql(`
  mutation RefundOrder($id: ID!) {
    payload: refundOrder(id: $id) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const UNDO_SCAN = graphql(`
  mutation UndoScan($id: ID!, $at: DateTime!, $text: String!) {
    payload: undoRedemption(id: $id, redeemedAt: $at, reason: $text) {
      userErrors {
        ...Problem
      }
    }
  }
`);

export interface OrderTask {
  order: OrderRowFragment;
  action: "pay" | "cancel" | "refund" | "undo";
}

export function OrderDialog({
  task: { order, action },
  onClose,
}: {
  task: OrderTask;
  onClose: () => void;
}): ReactElement {
  const [change, now] = [useChange(), useClock()];
  const { id, buyerId, redeemedAt, offer, paymentReference, usableUntil, voucher } = order;
  const dialog = { title: t("{title}, for {buyer}", { title: offer.title, buyer: buyerId }), onClose };
  const hasLapsed = !!voucher.sale?.cancelledAt || (!!usableUntil && Date.parse(usableUntil) <= now());

  switch (action) {
    case "pay":
      return <PayDialog order={order} {...dialog} />;
    case "cancel":
      return (
        <FormDialog {...dialog} action={t("Cancel order")} onSubmit={() => change(CANCEL_ORDER, { id })}>
          <p>{t("The buyer loses the order for good, and its unit is free again.")}</p>
        </FormDialog>
      );
    case "refund":
      return (
        <FormDialog {...dialog} action={t("Record refund")} onSubmit={() => change(REFUND_ORDER, { id })}>
          <Facts
            facts={[
              [t("To return"), formatMoney(offer.price)],
              [t("Payment reference"), paymentReference],
            ]}
          />
          <p>{t("The code is void afterwards. No money moves: return it yourself.")}</p>
        </FormDialog>
      );
    case "undo":
      return (
        <FormDialog
          {...dialog}
          action={t("Undo the scan")}
          read={(values) => values.text("reason")!}
          onSubmit={(text) => change(UNDO_SCAN, { id, text, at: redeemedAt! })}
        >
          <p>
            {hasLapsed
              ? t("The code still cannot be used. If it was paid for, a refund is then owed.")
              : t("The code can be used again.")}
          </p>
          <Field name="reason" label={t("Reason")} hint={t("It goes into the log, with your name.")} required />
        </FormDialog>
      );
  }
}
