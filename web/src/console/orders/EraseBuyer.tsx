import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import { useApi } from "../api/context";
import { type Problem, problemsOf } from "../api/problems";
import { DialogButton } from "../forms/DialogButton";
import { Field } from "../forms/Field";
import { t } from "../i18n";
import { useAddress } from "../ui/address";
import { Notice } from "../ui/Notice";
import { unmarked } from "./csv";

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
  const [erased, setErased] = useState<{ orders: number; entries: number }>();

  async function erase(buyerId: string): Promise<Problem[]> {
    setErased(undefined);
    const { data, error } = await send(ERASE_BUYER, { buyerId });
    const problems = problemsOf(error, data?.eraseBuyer);
    if (problems.length === 0) setErased(data?.eraseBuyer);
    // Beside the field there is room for one, and several orders may stand in the way.
    return problems.map((problem) => ({ ...problem, field: null }));
  }

  return (
    <>
      <DialogButton
        label={t("Erase a buyer")}
        title={t("Erase a buyer?")}
        action={t("Erase for good")}
        read={(values) => unmarked(values.text("buyerId") ?? "")}
        onSubmit={erase}
      >
        <p>
          {t("Their orders and entries stay, under a random id. This cannot be undone, and they can then buy again.")}
        </p>
        <Field name="buyerId" label={t("Buyer id")} initial={get("buyer")} required />
      </DialogButton>
      {erased && (
        <Notice tone={erased.orders + erased.entries > 0 ? "good" : "wait"}>
          {t(
            "The id was taken from {orders, plural, one {# order} other {# orders}} and {entries, plural, one {# entry} other {# entries}}.",
            { orders: erased.orders, entries: erased.entries },
          )}
        </Notice>
      )}
    </>
  );
}
