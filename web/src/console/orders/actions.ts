import type { OrderRowFragment } from "../../generated/graphql";
import type { Rights } from "../auth/rights";
import type { Message } from "../i18n";
import { isZero, minus } from "../money";

export type OrderAction = "pay" | "cancel" | "refund" | "undo" | "extend" | "replace";

export interface OrderTask {
  order: OrderRowFragment;
  action: OrderAction;
}

export const LABELS: Record<OrderAction, Message> = {
  pay: "Mark paid",
  cancel: "Cancel",
  refund: "Refund",
  undo: "Undo scan",
  extend: "Give more time",
  replace: "Replace code",
};

/** All that the token can do to the order now. A branch's manager may only undo the branch's own scans. */
export function actionsOn(order: OrderRowFragment, rights: Rights): OrderAction[] {
  const { status, offer, voucher, redeemedIn, refundedAmount, usableUntil } = order;
  const [isOwn, isFree] = [rights.manages(voucher.shop.id), isZero(offer.price)];
  const handles = isOwn || rights.handlesAllOrders;
  const [movesMoney, hasMoneyLeft] = [handles && rights.takesPayments, !isZero(minus(offer.price, refundedAmount))];
  const hasUnusedCode = status === (isFree ? "CONFIRMED" : "PAID") && !voucher.sale?.cancelledAt;
  const assists = hasUnusedCode && (isOwn || rights.isSupport);
  const offered: Record<OrderAction, boolean> = {
    pay: status === "CONFIRMED" && movesMoney && !isFree,
    cancel: status === "CONFIRMED" && handles,
    refund: (status === "PAID" || status === "REDEEMED") && movesMoney && hasMoneyLeft,
    undo: status === "REDEEMED" && (isFree || hasMoneyLeft) && (isOwn || rights.manages(redeemedIn?.id ?? "")),
    extend: assists && !!usableUntil,
    replace: assists,
  };
  return (Object.keys(offered) as OrderAction[]).filter((action) => offered[action]);
}

/** Those that a list offers. The rare ones are on the order's own page. */
export function commonActionsOn(order: OrderRowFragment, rights: Rights): OrderAction[] {
  const common: OrderAction[] = order.status === "REDEEMED" ? ["undo"] : ["pay", "cancel", "refund"];
  return actionsOn(order, rights).filter((action) => common.includes(action));
}
