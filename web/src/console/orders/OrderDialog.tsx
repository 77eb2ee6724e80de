import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import { useClock } from "../api/clock";
import { newKey } from "../api/retry";
import { useChange } from "../api/useChange";
import { Field, TimeField } from "../forms/Field";
import { FormDialog } from "../forms/FormDialog";
import { later, t } from "../i18n";
import type { OrderTask } from "./actions";
import { PayDialog } from "./PayDialog";
import { RefundDialog } from "./RefundDialog";

export const CANCEL_ORDER = graphql(`
  mutation CancelOrder($id: ID!) {
    payload: cancelOrder(id: $id) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const EXTEND_ORDER = graphql(`
  mutation ExtendOrder($id: ID!, $until: DateTime!, $text: String!) {
    payload: extendOrder(id: $id, until: $until, reason: $text) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const REPLACE_CODE = graphql(`
  mutation ReplaceCode($id: ID!, $key: String!) {
    payload: replaceCode(id: $id, idempotencyKey: $key) {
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

export function OrderDialog({
  task: { order, action },
  onClose,
}: {
  task: OrderTask;
  onClose: () => void;
}): ReactElement {
  const [change, now, [key]] = [useChange(), useClock(), useState(newKey)];
  const { id, buyerId, redeemedAt, offer, usableUntil, voucher } = order;
  const dialog = { title: t("{title}, for {buyer}", { title: offer.title, buyer: buyerId }), onClose };
  const hasLapsed = !!voucher.sale?.cancelledAt || (!!usableUntil && Date.parse(usableUntil) <= now());
  const reasonField = (
    <Field name="reason" label={t("Reason")} hint={t("It goes into the order’s history, with your name.")} required />
  );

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
      return <RefundDialog id={id} {...dialog} />;
    case "extend":
      return (
        <FormDialog
          {...dialog}
          action={t("Extend it")}
          read={(values) => {
            const until = values.time("until");
            if (until && Date.parse(until) <= Date.parse(usableUntil!))
              values.refuse("until", later("Choose a later time."));
            return { until: until!, text: values.text("reason")! };
          }}
          onSubmit={(input) => change(EXTEND_ORDER, { id, ...input })}
        >
          <TimeField name="until" label={t("Usable until")} initial={usableUntil} required />
          {reasonField}
        </FormDialog>
      );
    case "replace":
      return (
        <FormDialog {...dialog} action={t("Replace it")} onSubmit={() => change(REPLACE_CODE, { id, key })}>
          <p>{t("The old code stops working at once. The buyer finds the new one with their order.")}</p>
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
          {reasonField}
        </FormDialog>
      );
  }
}
