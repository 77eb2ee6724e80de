import type { ReactElement, ReactNode } from "react";
import { useParams } from "react-router";
import { graphql } from "../../generated";
import type { ManagedVoucherQuery } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { t } from "../i18n";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";

export const MANAGED_VOUCHER = graphql(`
  query ManagedVoucher($id: ID!) {
    voucher(id: $id) {
      ...Voucher
      ...Branches
    }
  }
`);

export type Managed = NonNullable<ManagedVoucherQuery["voucher"]>;

/** Loads the voucher in the address, for the staff of its shop. */
export function ManagedVoucher({ children }: { children: (voucher: Managed) => ReactNode }): ReactElement {
  const { manages } = useRights();
  return (
    <Loaded load={useLoad(MANAGED_VOUCHER, { id: useParams().id! })}>
      {({ voucher }) =>
        voucher && manages(voucher.shop.id) ? children(voucher) : <Empty title={t("You have no such voucher")} />
      }
    </Loaded>
  );
}
