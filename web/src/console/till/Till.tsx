import { type ReactElement, useRef, useState } from "react";
import { useClient } from "urql";
import { graphql } from "../../generated";
import type { RedeemMutation } from "../../generated/graphql";
import { newKey, withRetries } from "../api/retry";
import { formatEnum, formatMoney, formatTime } from "../format";
import { Field } from "../ui/Field";
import { Form, type Problem, problemsOf, type Values } from "../ui/Form";
import { Heading } from "../ui/Heading";
import { Notice } from "../ui/Notice";

const REDEEM = graphql(`
  mutation Redeem($code: String!, $key: String!) {
    redeemOrder(code: $code, idempotencyKey: $key) {
      order {
        status
        redeemedAt
        voucher {
          title
          rules
          value {
            amount
            currency
          }
          shop {
            name
          }
        }
      }
      userErrors {
        code
        message
      }
    }
  }
`);

type Answer = RedeemMutation["redeemOrder"];

export function Till(): ReactElement {
  const client = useClient();
  const input = useRef<HTMLInputElement>(null);
  const [answer, setAnswer] = useState<Answer>();
  // The key changes only once an answer arrives, so a lost answer does not turn into "already used".
  const [key, setKey] = useState(newKey);

  async function submit(values: Values): Promise<Problem[]> {
    setAnswer(undefined);
    const { data, error } = await withRetries(() => client.mutation(REDEEM, { code: values("code"), key }).toPromise());
    if (data) {
      setAnswer(data.redeemOrder);
      setKey(newKey());
      input.current?.select();
    }
    return problemsOf(error);
  }

  return (
    <div className="narrow till">
      <Heading title="Till" detail="Type the buyer’s code. Letter case, spaces and dashes do not matter." />
      <section className="card">
        <Form action="Redeem" onSubmit={submit}>
          <Field ref={input} name="code" label="Code" autoCapitalize="characters" spellCheck={false} autoFocus required />
        </Form>
      </section>
      {answer && <Verdict answer={answer} />}
    </div>
  );
}

function Verdict({ answer: { order, userErrors } }: { answer: Answer }): ReactElement {
  const [refusal] = userErrors;
  return (
    <Notice tone={refusal ? "bad" : "good"}>
      <div>
        <h2>{refusal ? "Not redeemed" : "Redeemed"}</h2>
        {refusal && <p>{whyNot(refusal, order)}</p>}
        {order && (
          <p>
            {order.voucher.title}, worth {formatMoney(order.voucher.value)} at {order.voucher.shop.name}
          </p>
        )}
        {!refusal && <small>{order?.voucher.rules}</small>}
      </div>
    </Notice>
  );
}

function whyNot(refusal: Answer["userErrors"][number], order: Answer["order"]): string {
  if (refusal.code === "NOT_FOUND") return "No order of this shop has that code.";
  if (order?.redeemedAt) return `It was already used on ${formatTime(order.redeemedAt)}.`;
  return order ? `The order is ${formatEnum(order.status).toLowerCase()}.` : refusal.message;
}
