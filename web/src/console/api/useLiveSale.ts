import { graphql } from "../../generated";
import type { SaleFragment } from "../../generated/graphql";
import { useLive } from "./useLive";

graphql(`
  fragment Sale on Sale {
    id
    state
    paused
    stock
    remaining
    pending
    sold
    beginsAt
    endsAt
  }
`);

const SALE_UPDATED = graphql(`
  subscription SaleUpdated($voucherId: ID!) {
    saleUpdated(voucherId: $voucherId) {
      ...Sale
    }
  }
`);

export function useLiveSale(loaded: SaleFragment): SaleFragment {
  return useLive(SALE_UPDATED, { voucherId: loaded.id }).data?.saleUpdated ?? loaded;
}
