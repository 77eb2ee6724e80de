import { createContext, use } from "react";
import type { ViewerQuery } from "../../generated/graphql";

/** What a token may do. It only decides what is shown: the server checks every request. */
export interface Rights {
  id: string;
  isAdmin: boolean;
  /** The shops of its `manager` roles. */
  managed: string[];
  /** The shops whose codes it may use. An admin may use all. */
  tills: string[];
  isStaff: boolean;
  handlesAllOrders: boolean;
  /** It reads every order, extends or replaces its code, and moves no money. */
  isSupport: boolean;
  takesPayments: boolean;
  manages: (shopId: string) => boolean;
}

export function rightsOf({ id, roles, takesPayments }: NonNullable<ViewerQuery["viewer"]>): Rights {
  const shopsOf = (role: string): string[] =>
    roles.filter((name) => name.startsWith(`${role}:`)).map((name) => name.slice(role.length + 1));
  const [isAdmin, managed] = [roles.includes("admin"), shopsOf("manager")];
  return {
    id,
    isAdmin,
    managed,
    tills: [...new Set([...managed, ...shopsOf("till")])],
    isStaff: isAdmin || managed.length > 0,
    handlesAllOrders: isAdmin || roles.includes("payments"),
    isSupport: roles.includes("support"),
    takesPayments,
    manages: (shopId) => isAdmin || managed.includes(shopId),
  };
}

export const RightsContext = createContext(rightsOf({ id: "", roles: [], takesPayments: false }));

export function useRights(): Rights {
  return use(RightsContext);
}
