import { useState } from "react";
import { graphql } from "../../generated";
import type { MyOrderFragment } from "../../generated/graphql";
import { useApi } from "../api/context";
import { useAction } from "../ui/useAction";
import { OUTCOMES, RETRYING, wordFailure } from "./wording";

const SECKILL = graphql(`
  mutation Seckill($voucherId: ID!) {
    seckill(voucherId: $voucherId) {
      outcome
      order {
        ...MyOrder
      }
    }
  }
`);

interface Attempt {
  order?: MyOrderFragment | null;
  isRetrying?: boolean;
  /** No answer came, so the buyer may have won. */
  failure?: string;
}

interface Purchase {
  order?: MyOrderFragment | null;
  busy: boolean;
  message?: string;
  /** The button must then work even if the sale is sold out, since the last unit may be this buyer's. */
  inDoubt: boolean;
  buy: () => void;
}

/**
 * A refusal is shown until `circumstances` change. `myOrder` is what the page last loaded, and tells of a win whose
 * every answer was lost.
 */
export function usePurchase(voucherId: string, circumstances: string, myOrder?: MyOrderFragment | null): Purchase {
  const { send } = useApi();
  const { busy, refusal, run } = useAction(circumstances);
  const [attempt, setAttempt] = useState<Attempt>({});
  // Kept, because `myOrder` does not find an order that was rejected or lost.
  if (myOrder && myOrder.id !== attempt.order?.id) setAttempt({ order: myOrder });

  const buy = (): void =>
    run(async () => {
      setAttempt({});
      // Safe to repeat: if a lost attempt won, the next one returns that same order.
      const { data, error } = await send(SECKILL, { voucherId }, () => setAttempt({ isRetrying: true }));
      setAttempt({ order: data?.seckill.order, failure: error && wordFailure(error) });
      const message = data && OUTCOMES[data.seckill.outcome];
      return message ? [{ message }] : [];
    });

  const order = myOrder ?? attempt.order;
  const message = order ? undefined : attempt.isRetrying ? RETRYING : (attempt.failure ?? refusal);
  return { order, busy, message, inDoubt: !!attempt.failure, buy };
}
