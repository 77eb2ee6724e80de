import { type ReactElement, useId, useState } from "react";
import type { Money, SaleFragment, SaleState } from "../../generated/graphql";
import { formatMoney } from "../format";
import { t } from "../i18n";
import { isZero, times } from "../money";
import type { Purchase } from "./usePurchase";
import { wordButton } from "./wording";

interface Props {
  purchase: Purchase;
  sale: SaleFragment;
  state: SaleState;
  price: Money;
}

/** The button, and above it the quantity and the total where a buyer may have several. */
export function BuyButton({ purchase, sale, state, price }: Props): ReactElement {
  const { orders, room, busy, inDoubt, buy, askAgain } = purchase;
  const [[wanted, setWanted], id] = [useState(1), useId()];
  // While none is left, the buyer chooses for the units that are to come.
  const most = Math.min(room, sale.remaining || room);
  const quantity = Math.min(wanted, most);
  const ready = (state === "OPEN" || inDoubt) && !busy;
  const waiting = busy ? t("Buying…") : inDoubt ? t("Ask again") : undefined;
  return (
    <>
      {room > 1 && !inDoubt && state !== "ENDED" && (
        <div className="quantity">
          <label htmlFor={id}>{t("Quantity")}</label>
          <select id={id} value={quantity} onChange={({ target }) => setWanted(Number(target.value))}>
            {Array.from({ length: most }, (_, less) => (
              <option key={less}>{less + 1}</option>
            ))}
          </select>
          {!isZero(price) && <strong>{t("Total {amount}", { amount: formatMoney(times(price, quantity)) })}</strong>}
        </div>
      )}
      <button
        className="primary buy"
        aria-disabled={!ready}
        onClick={() => ready && (inDoubt ? askAgain() : buy(quantity))}
      >
        {waiting ?? (sale.cancelledAt ? t("Called off") : wordButton(state, orders))}
      </button>
    </>
  );
}
