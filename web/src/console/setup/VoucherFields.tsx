import type { ReactElement } from "react";
import type { CreateVoucherInput } from "../../generated/graphql";
import { formatMoney } from "../format";
import { Field, NumberField, TimeField } from "../forms/Field";
import { isBefore, type Values } from "../forms/values";
import { later, t } from "../i18n";
import type { Managed } from "../sales/ManagedVoucher";
import { BranchFields } from "./BranchFields";

const MOST_DAYS = 36_500;

interface Props {
  shopId: string;
  voucher?: Managed;
  /** Without one, the form asks. */
  currency?: string;
}

export function VoucherFields({ shopId, voucher, currency }: Props): ReactElement {
  return (
    <>
      <Field name="title" label={t("Title")} initial={voucher?.title} required />
      <Field name="subtitle" label={t("Subtitle")} initial={voucher?.subtitle} />
      <Field name="rules" label={t("Rules")} lines={3} initial={voucher?.rules} />
      <Field
        name="images"
        label={t("Pictures")}
        lines={2}
        initial={voucher?.images.join("\n")}
        hint={t("One address a line")}
      />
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
        <Field name="currency" label={t("Currency")} initial={currency} hint={t("Such as USD or CNY")} required />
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

/** `saleEndsAt` is the end of the sale that the voucher has already. */
export function readVoucher(values: Values, nowMs: number, saleEndsAt?: string): Omit<CreateVoucherInput, "shopId"> {
  const [price, value] = [values.money("price"), values.money("value")];
  if (price && value && Number(price.amount) > Number(value.amount)) {
    const amounts = { price: formatMoney(price), value: formatMoney(value) };
    values.warnings.push(t("The price, {price}, is above the value, {value}.", amounts));
  }
  // Only a warning, since an old browser does not know the newest currencies.
  if (price && !Intl.supportedValuesOf("currency").includes(price.currency)) {
    values.warnings.push(t("This browser knows no currency {currency}.", { currency: price.currency }));
  }
  const validity = {
    from: values.time("validity.from"),
    until: values.time("validity.until", nowMs),
    days: values.count("days", 1, MOST_DAYS),
  };
  if (isBefore(validity.until, saleEndsAt)) {
    values.refuse("validity.until", later("Codes must stay usable until the sale ends."));
  } else if (validity.from && validity.until && !isBefore(validity.from, validity.until)) {
    values.refuse("validity.until", later("The end must come after the beginning."));
  }
  return {
    title: values.text("title")!,
    subtitle: values.text("subtitle"),
    rules: values.text("rules"),
    images: values.lines("images"),
    price: price!,
    value: value!,
    validity: Object.values(validity).some((limit) => limit !== null) ? validity : null,
    alsoAt: values.choices("alsoAt"),
  };
}
