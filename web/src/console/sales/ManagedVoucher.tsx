import type { ReactElement, ReactNode } from "react";
import { useParams } from "react-router";
import { graphql } from "../../generated";
import type { VoucherFragment } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";

const MANAGED_VOUCHER = graphql(`
  query ManagedVoucher($id: ID!) {
    voucher(id: $id) {
      ...Voucher
    }
  }
`);

/** Loads the voucher in the address, for the staff of its shop. */
export function ManagedVoucher({ children }: { children: (voucher: VoucherFragment) => ReactNode }): ReactElement {
  const { manages } = useRights();
  return (
    <Loaded load={useLoad(MANAGED_VOUCHER, { id: useParams().id! })}>
      {({ voucher }) =>
        voucher && manages(voucher.shop.id) ? children(voucher) : <Empty title="You have no such voucher" />
      }
    </Loaded>
  );
}
