import type { ReactElement } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { t } from "../i18n";
import { useAddress } from "../ui/address";
import { Choice } from "../ui/Choice";

const POLL_MS = 60_000;

const SHOP_NAME = graphql(`
  query ShopName($id: ID!) {
    shop(id: $id) {
      name
    }
  }
`);

export function ShopName({ id }: { id: string }): string {
  return useLoad(SHOP_NAME, { id }, POLL_MS).answer?.data.shop?.name ?? t("Shop {id}", { id });
}

/** The shop that a list is about: the one in the address, or else a manager's first. Null is all, for an admin. */
export function useOwnShop(): string | null {
  const { isAdmin, managed, manages } = useRights();
  const asked = useAddress().get("shop");
  return asked && manages(asked) ? asked : isAdmin ? null : (managed[0] ?? null);
}

/** Shown only where there is a choice. An admin comes to one shop's list from that shop's page. */
export function ShopChoice(): ReactElement | null {
  const { isAdmin, managed } = useRights();
  const shopId = useOwnShop();
  if (!shopId || (!isAdmin && managed.length < 2)) return null;
  return (
    <Choice name="shop" label={t("Shop")} otherwise={shopId}>
      {isAdmin && <option value="">{t("All shops")}</option>}
      {(isAdmin ? [shopId] : managed).map((id) => (
        <option key={id} value={id}>
          <ShopName id={id} />
        </option>
      ))}
    </Choice>
  );
}
