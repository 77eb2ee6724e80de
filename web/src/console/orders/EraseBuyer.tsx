import { type ReactElement, useState } from "react";
import { useLocation } from "react-router";
import { graphql } from "../../generated";
import { useApi } from "../api/context";
import { type Problem, problemsOf } from "../api/problems";
import { DialogButton } from "../forms/DialogButton";
import { Field } from "../forms/Field";
import { later, t } from "../i18n";
import { useAddress } from "../ui/address";
import { Notice } from "../ui/Notice";

const ERASE_BUYER = graphql(`
  mutation EraseBuyer($buyerId: ID!) {
    eraseBuyer(buyerId: $buyerId) {
      orders
      entries
      userErrors {
        ...Problem
      }
    }
  }
`);

export function EraseBuyer(): ReactElement {
  const [{ send }, { get }] = [useApi(), useAddress()];
  const [erased, setErased] = useState<{ buyerId: string; orders: number; entries: number; search: string }>();
  const { search } = useLocation();
  if (erased && erased.search !== search) setErased(undefined);

  async function erase(buyerId: string): Promise<Problem[]> {
    setErased(undefined);
    const { data, error } = await send(ERASE_BUYER, { buyerId });
    const problems = problemsOf(error, data?.eraseBuyer);
    // Beside the field there is room for one, and several orders may stand in the way.
    if (!data || problems.length > 0) return problems.map((problem) => ({ ...problem, field: null }));
    const { orders, entries } = data.eraseBuyer;
    if (orders + entries === 0) {
      const message = "No order or entry has exactly the id “{buyerId}”. It is mistyped, or has been erased already.";
      return [{ field: ["buyerId"], words: later(message, { buyerId }) }];
    }
    setErased({ buyerId, orders, entries, search });
    return [];
  }

  return (
    <>
      <DialogButton
        label={t("Erase a buyer")}
        title={t("Erase a buyer?")}
        action={t("Erase for good")}
        read={(values) => values.exactly("buyerId")!}
        onSubmit={erase}
      >
        <p>
          {t("Their orders and entries stay, under a random id. This cannot be undone, and they can then buy again.")}
        </p>
        <Field name="buyerId" label={t("Buyer id")} initial={get("buyer")} required />
      </DialogButton>
      {erased && (
        <Notice tone="good">
          {t(
            "The id “{buyerId}” was taken from {orders, plural, one {# order} other {# orders}} and {entries, plural, one {# entry} other {# entries}}.",
            erased,
          )}
        </Notice>
      )}
    </>
  );
}
