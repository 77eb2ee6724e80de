import type { ReactElement } from "react";
import { useNavigate } from "react-router";
import { graphql } from "../../generated";
import { useApi } from "../api/context";
import { type Problem, problemsOf } from "../api/problems";
import { DialogButton } from "../forms/DialogButton";
import { Field } from "../forms/Field";
import { later, t } from "../i18n";

const BY_CODE = graphql(`
  query OrderIdByCode($code: String!) {
    orderByCode(code: $code) {
      id
    }
  }
`);

/** A dialog, and no search box, since a code is as good as money and must stay out of the address. */
export function FindByCode(): ReactElement {
  const [{ client }, navigate] = [useApi(), useNavigate()];

  async function find(code: string): Promise<Problem[]> {
    const { data, error } = await client.query(BY_CODE, { code });
    if (!data?.orderByCode)
      return error ? problemsOf(error) : [{ field: ["code"], words: later("No order has that code.") }];
    await navigate(`/orders/${data.orderByCode.id}`);
    return [];
  }

  return (
    <DialogButton
      label={t("Find by code")}
      title={t("Find by code")}
      action={t("Open the order")}
      read={(values) => values.text("code")!}
      onSubmit={find}
    >
      <Field name="code" label={t("Code")} required />
    </DialogButton>
  );
}
