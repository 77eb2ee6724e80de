import { useState } from "react";
import { useClient } from "urql";
import { graphql } from "../../generated";
import type { MyOrderFragment } from "../../generated/graphql";
import { withRetries } from "../api/retry";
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

interface State {
  order?: MyOrderFragment;
  busy?: boolean;
  message?: string;
}

interface Purchase extends State {
  buy: () => Promise<void>;
  /** Drops an order that came to nothing, so that the buyer can try again. */
  forget: () => void;
}

export function usePurchase(voucherId: string, existing?: MyOrderFragment): Purchase {
  const client = useClient();
  const [state, setState] = useState<State>({ order: existing });

  async function buy(): Promise<void> {
    setState({ busy: true });
    // Safe to repeat: if a lost attempt won, the next one returns that same order.
    const { data, error } = await withRetries(
      () => client.mutation(SECKILL, { voucherId }).toPromise(),
      () => setState({ busy: true, message: RETRYING }),
    );
    if (data) setState({ order: data.seckill.order ?? undefined, message: OUTCOMES[data.seckill.outcome] });
    else setState({ message: error && wordFailure(error) });
  }

  return { ...state, buy, forget: () => setState({}) };
}
