import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { OrderRowFragment } from "../../generated/graphql";
import type { Problem } from "../api/problems";
import { useChange } from "../api/useChange";
import { Field } from "../forms/Field";
import { FormDialog } from "../forms/FormDialog";

const PAY_ORDER = graphql(`
  mutation PayOrder($id: ID!, $text: String!) {
    payload: payOrder(id: $id, paymentReference: $text) {
      userErrors {
        ...Problem
      }
    }
  }
`);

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

const WORDING = {
  pay: { label: "Record payment", effect: "The buyer gets the code to show at the till." },
  cancel: { label: "Cancel order", effect: "The unit goes back on sale, and this buyer cannot order it again." },
  refund: { label: "Record refund", effect: "The code stops working. No money moves: return it yourself." },
  undo: { label: "Undo the scan", effect: "The code can be used again." },
};

export interface OrderTask {
  order: OrderRowFragment;
  action: keyof typeof WORDING;
}

export function OrderDialog({
  task: { order, action },
  onClose,
}: {
  task: OrderTask;
  onClose: () => void;
}): ReactElement {
  const change = useChange();
  const { id, buyerId, redeemedAt, offer } = order;

  function submit(text: string): Promise<Problem[]> {
    if (action === "pay") return change(PAY_ORDER, { id, text });
    if (action === "undo") return change(UNDO_SCAN, { id, text, at: redeemedAt! });
    return change(action === "cancel" ? CANCEL_ORDER : REFUND_ORDER, { id });
  }

  return (
    <FormDialog
      title={`${offer.title}, for ${buyerId}`}
      action={WORDING[action].label}
      read={(values) => values.text(action === "pay" ? "paymentReference" : "reason")!}
      onSubmit={submit}
      onClose={onClose}
    >
      <p>{WORDING[action].effect}</p>
      {action === "pay" && (
        <Field name="paymentReference" label="Payment reference" hint="From your payment provider." required />
      )}
      {action === "undo" && (
        <Field name="reason" label="Reason" hint="It goes into the log, with your name." required />
      )}
    </FormDialog>
  );
}
