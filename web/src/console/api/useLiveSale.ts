import { graphql } from "../../generated";
import type { SaleFragment } from "../../generated/graphql";
import { useLive } from "./useLive";

graphql(`
  fragment Sale on Sale {
    id
    state
    paused
    listed
    stock
    remaining
    pending
    sold
    beginsAt
    endsAt
    cancelledAt
    paymentWindowSeconds
    waitingList
    waiting
    audience {
      role
      until
    }
    draw {
      entriesOpenAt
      entrants
      seedHash
      seed
      lastWinningTicket
    }
  }
`);

const SALE_UPDATED = graphql(`
  subscription SaleUpdated($voucherId: ID!) {
    saleUpdated(voucherId: $voucherId) {
      ...Sale
    }
  }
`);

/** A sale that has ended is not followed. If it is extended, the next load tells. */
export function useLiveSale<Loaded extends SaleFragment | null | undefined>(loaded: Loaded): Loaded | SaleFragment {
  return (
    useLive(SALE_UPDATED, loaded && loaded.state !== "ENDED" ? { voucherId: loaded.id } : null)?.saleUpdated ?? loaded
  );
}
