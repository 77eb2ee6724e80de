import { use } from "react";
import { graphql } from "../../generated";
import type { SaleFragment } from "../../generated/graphql";
import { Live } from "./context";
import { useLive, useLiveEach } from "./useLive";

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
    perBuyer
    retries
    withheld
    nextUnitsAt
    waves {
      at
      units
    }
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

const SALES_UPDATED = graphql(`
  subscription SalesUpdated($voucherIds: [ID!]!) {
    salesUpdated(voucherIds: $voucherIds) {
      ...Sale
    }
  }
`);

/** How often a page whose sales are live loads the rest again: its titles, and what is new or gone. */
export function useRestingPollMs(): number {
  return use(Live) ? 60_000 : 5000;
}

/** The vouchers with their sales as they are now, all through one subscription. */
export function useLiveSales<Voucher extends { sale?: SaleFragment | null }>(vouchers: Voucher[]): Voucher[] {
  const voucherIds = vouchers.flatMap(({ sale }) => (sale && sale.state !== "ENDED" ? [sale.id] : [])).sort();
  const heard = useLiveEach(SALES_UPDATED, voucherIds.length > 0 ? { voucherIds } : null, (it) => it.salesUpdated.id);
  return vouchers.map((it) => ({ ...it, sale: it.sale && (heard(it.sale.id)?.salesUpdated ?? it.sale) }));
}

/** A sale that has ended is not followed. If it is extended, the next load tells. */
export function useLiveSale<Loaded extends SaleFragment | null | undefined>(loaded: Loaded): Loaded | SaleFragment {
  return (
    useLive(SALE_UPDATED, loaded && loaded.state !== "ENDED" ? { voucherId: loaded.id } : null)?.saleUpdated ?? loaded
  );
}
