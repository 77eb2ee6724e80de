import type { ReactElement } from "react";
import { useClient } from "urql";
import { graphql } from "../../generated";
import type { OrderRowFragment } from "../../generated/graphql";
import { Field } from "../ui/Field";
import { type Problem, problemsOf, type Values } from "../ui/Form";
import { FormDialog } from "../ui/FormDialog";

const PAY = graphql(`
  mutation PayOrder($id: ID!, $paymentReference: String!) {
    payload: payOrder(id: $id, paymentReference: $paymentReference) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const CANCEL = graphql(`
  mutation CancelOrder($id: ID!) {
    payload: cancelOrder(id: $id) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const REFUND = graphql(`
  mutation RefundOrder($id: ID!) {
    payload: refundOrder(id: $id) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const WORDING = {
  pay: { label: "Mark paid", effect: "The buyer gets the code to show at the till." },
  cancel: { label: "Cancel order", effect: "The unit goes back on sale, and this buyer cannot order it again." },
  refund: { label: "Record refund", effect: "The unit goes back on sale. No money moves: return it yourself." },
};

export interface OrderTask {
  order: OrderRowFragment;
  action: keyof typeof WORDING;
}

export function OrderDialog({ task, onClose }: { task: OrderTask; onClose: () => void }): ReactElement {
  const client = useClient();
  const { id, buyerId } = task.order;
  const { label, effect } = WORDING[task.action];

  async function submit(values: Values): Promise<Problem[]> {
    const { data, error } = await (task.action === "pay"
      ? client.mutation(PAY, { id, paymentReference: values("paymentReference") })
      : client.mutation(task.action === "cancel" ? CANCEL : REFUND, { id }));
    return problemsOf(error, data?.payload);
  }

  return (
    <FormDialog title={`Order of ${buyerId}`} action={label} onSubmit={submit} onClose={onClose}>
      <p>{effect}</p>
      {task.action === "pay" && (
        <Field name="paymentReference" label="Payment reference" hint="From your payment provider." required />
      )}
    </FormDialog>
  );
}
