import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { ShopNameQuery } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { t } from "../i18n";
import { useAddress } from "../ui/address";
import { Choice } from "../ui/Choice";
import { Search } from "../ui/Search";
import { SHOPS } from "./ShopList";

const POLL_MS = 60_000;

const SHOP_NAME = graphql(`
  query ShopName($id: ID!) {
    shop(id: $id) {
      name
      address
    }
  }
`);

export function useShop(id: string | null): ShopNameQuery["shop"] {
  return useLoad(SHOP_NAME, id ? { id } : null, POLL_MS).answer?.data.shop;
}

export function ShopName({ id }: { id: string }): string {
  return useShop(id)?.name ?? t("Shop {id}", { id });
}

/**
 * The shop that a list is about: the one in the address, or else a manager's first. `seesAll` says that the token may see
 * this list for every shop, and null then stands for all of them.
 */
export function useOwnShop(seesAll: boolean): string | null {
  const { managed } = useRights();
  const asked = useAddress().get("shop");
  return seesAll || managed.includes(asked ?? "") ? asked : (managed[0] ?? null);
}

/** A manager of several shops chooses among them. Whoever sees all searches for one by its name. */
export function ShopChoice({ seesAll }: { seesAll: boolean }): ReactElement | null {
  const [{ managed }, shopId, name] = [useRights(), useOwnShop(seesAll), useAddress().get("shops")];
  const found = useLoad(SHOPS, seesAll ? { name } : null, POLL_MS).answer?.data.shops.nodes ?? [];
  if (!seesAll && managed.length < 2) return null;
  const unfound = seesAll
    ? [shopId].filter((id) => id !== null).filter((id) => !found.some((it) => it.id === id))
    : managed;
  return (
    <>
      {seesAll && <Search name="shops" label={t("Find a shop")} />}
      <Choice name="shop" label={t("Shop")} otherwise={shopId ?? ""}>
        {seesAll && <option value="">{t("All shops")}</option>}
        {unfound.map((id) => (
          <option key={id} value={id}>
            <ShopName id={id} />
          </option>
        ))}
        {found.map(({ id, name, address }) => (
          <option key={id} value={id}>
            {name} · {address}
          </option>
        ))}
      </Choice>
    </>
  );
}
