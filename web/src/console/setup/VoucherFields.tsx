import type { ReactElement } from "react";
import type { CreateVoucherInput } from "../../generated/graphql";
import { formatMoney } from "../format";
import { Field, NumberField, TimeField } from "../forms/Field";
import type { Values } from "../forms/values";
import { t } from "../i18n";
import type { Managed } from "../sales/ManagedVoucher";
import { BranchFields } from "./BranchFields";

const MOST_DAYS = 36_500;

interface Props {
  shopId: string;
  voucher?: Managed;
  currency: string;
}

export function VoucherFields({ shopId, voucher, currency }: Props): ReactElement {
  return (
    <>
      <Field name="title" label={t("Title")} initial={voucher?.title} required />
      <Field name="subtitle" label={t("Subtitle")} initial={voucher?.subtitle} />
      <Field name="rules" label={t("Rules")} lines={3} initial={voucher?.rules} />
      <div className="fields short">
        <NumberField
          name="price"
          label={t("Price")}
          initial={voucher?.price.amount}
          hint={t("What the buyer pays")}
          required
        />
        <NumberField
          name="value"
          label={t("Value")}
          initial={voucher?.value.amount}
          hint={t("Worth in the shop")}
          required
        />
        <Field name="currency" label={t("Currency")} initial={currency} required />
      </div>
      <h2>{t("When a code works")}</h2>
      <div className="fields">
        <TimeField name="validity.from" label={t("Usable from")} initial={voucher?.validity?.from} />
        <TimeField name="validity.until" label={t("Usable until")} initial={voucher?.validity?.until} />
        <NumberField
          name="days"
          label={t("Usable for days")}
          initial={voucher?.validity?.days}
          hint={t("From getting the code")}
        />
      </div>
      <BranchFields shopId={shopId} initial={voucher?.alsoAt} />
    </>
  );
}

export function readVoucher(values: Values, nowMs: number): Omit<CreateVoucherInput, "shopId"> {
  const [price, value] = [values.money("price"), values.money("value")];
  if (price && value && Number(price.amount) > Number(value.amount)) {
    const amounts = { price: formatMoney(price), value: formatMoney(value) };
    values.warnings.push(t("The price, {price}, is above the value, {value}.", amounts));
  }
  const validity = {
    from: values.time("validity.from"),
    until: values.time("validity.until", nowMs),
    days: values.count("days", 1, MOST_DAYS),
  };
  return {
    title: values.text("title")!,
    subtitle: values.text("subtitle"),
    rules: values.text("rules"),
    price: price!,
    value: value!,
    validity: Object.values(validity).some((limit) => limit !== null) ? validity : null,
    alsoAt: values.choices("alsoAt"),
  };
}
