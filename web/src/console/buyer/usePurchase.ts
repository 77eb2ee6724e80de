import { useState } from "react";
import type { CombinedError } from "urql";
import { graphql } from "../../generated";
import type { AllowanceFragment, MyOrderFragment, SaleFragment } from "../../generated/graphql";
import { useApi } from "../api/context";
import { t } from "../i18n";
import { useAction } from "../ui/useAction";
import { refusalsOf, wordFailure } from "./wording";

const SECKILL = graphql(`
  mutation Seckill($voucherId: ID!, $quantity: Int!, $after: ID) {
    seckill(voucherId: $voucherId, quantity: $quantity, after: $after) {
      outcome
      orders {
        ...MyOrder
      }
    }
  }
`);

graphql(`
  fragment Allowance on Allowance {
    held
    more
    ordersLeft
    after
  }
`);

interface Ask {
  /** In all, which is what makes a repeat harmless. */
  quantity: number;
  after?: string | null;
  /** How many orders the buyer has once it is met, replaced ones too. */
  total: number;
}

interface Attempt {
  ask?: Ask;
  isRetrying?: boolean;
  /** No answer came, so the buyer may have won. */
  failure?: CombinedError;
}

export interface Purchase {
  /** Oldest first. */
  orders: MyOrderFragment[];
  /** How many more the buyer may ask for. */
  room: number;
  busy: boolean;
  message?: string;
  /** The button must then work even if the sale is sold out, since the last unit may be this buyer's. */
  inDoubt: boolean;
  buy: (more: number) => void;
  askAgain: () => void;
}

/**
 * A refusal is shown until `circumstances` change. `loaded` is what the page last loaded, and tells of a win whose
 * every answer was lost.
 */
export function usePurchase(
  { id: voucherId, remaining }: SaleFragment,
  circumstances: string,
  loaded: MyOrderFragment[],
  allowance?: AllowanceFragment | null,
): Purchase {
  const { send } = useApi();
  const [attempt, setAttempt] = useState<Attempt>({});
  const areEnoughLeft = (remaining ?? 0) >= (attempt.ask?.total ?? 0) - loaded.length;
  const { busy, refusal, run } = useAction(`${circumstances} ${areEnoughLeft}`);
  // Kept, because `myOrders` does not find an order that was rejected or lost.
  const [known, setKnown] = useState(loaded);
  const unloaded = known.filter(({ id }) => !loaded.some((order) => order.id === id));
  if (known.length - unloaded.length < loaded.length) setKnown([...loaded, ...unloaded]);

  const askFor = (more: number): Ask => ({
    quantity: (allowance?.held ?? 0) + more,
    after: allowance?.after,
    total: loaded.length + more,
  });

  const submit = (ask: Ask): void =>
    run(async () => {
      setAttempt({ ask });
      setKnown(loaded);
      // Safe to repeat: if a lost attempt won, the next one returns those same orders.
      const variables = { voucherId, quantity: ask.quantity, after: ask.after };
      const { data, error } = await send(SECKILL, variables, () => setAttempt({ ask, isRetrying: true }));
      setAttempt({ ask, failure: error });
      if (data) setKnown(data.seckill.orders);
      return data ? refusalsOf(data.seckill.outcome) : [];
    });

  const isOpen = loaded.length < (attempt.ask?.total ?? Infinity);
  const waiting = attempt.isRetrying ? t("It is busy. Still trying…") : attempt.failure && wordFailure(attempt.failure);
  return {
    orders: [...loaded, ...unloaded],
    room: unloaded.length > 0 ? 0 : (allowance?.more ?? 0),
    busy,
    message: isOpen ? (waiting ?? refusal) : undefined,
    inDoubt: isOpen && !!attempt.failure,
    buy: (more) => submit(askFor(more)),
    askAgain: () => submit(isOpen && attempt.ask ? attempt.ask : askFor(Math.max(1, unloaded.length))),
  };
}
