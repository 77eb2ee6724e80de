import type { ReactElement, ReactNode } from "react";
import { useParams } from "react-router";
import { graphql } from "../../generated";
import type { ManagedShopQuery } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { useRights } from "../auth/rights";
import { t } from "../i18n";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";

export const MANAGED_SHOP = graphql(`
  query ManagedShop($id: ID!) {
    shop(id: $id) {
      id
      name
      address
      area
      openHours
      images
      rating
      blocked
      type {
        id
      }
      location {
        latitude
        longitude
      }
      averagePrice {
        ...Money
      }
      vouchers(first: 1) {
        nodes {
          price {
            currency
          }
        }
      }
    }
  }
`);

export type Shop = NonNullable<ManagedShopQuery["shop"]>;

/** Loads the shop in the address, for its staff. */
export function ManagedShop({ children }: { children: (shop: Shop) => ReactNode }): ReactElement {
  const { manages } = useRights();
  return (
    <Loaded load={useLoad(MANAGED_SHOP, { id: useParams().id! })}>
      {({ shop }) => (shop && manages(shop.id) ? children(shop) : <Empty title={t("You have no such shop")} />)}
    </Loaded>
  );
}
