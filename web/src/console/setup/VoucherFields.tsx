import type { ReactElement } from "react";
import type { CreateVoucherInput, VoucherFragment } from "../../generated/graphql";
import { formatMoney } from "../format";
import { Field, NumberField, TimeField } from "../forms/Field";
import type { Values } from "../forms/values";

export function VoucherFields({ voucher, currency }: { voucher?: VoucherFragment; currency: string }): ReactElement {
  return (
    <>
      <Field name="title" label="Title" initial={voucher?.title} required />
      <Field name="subtitle" label="Subtitle" initial={voucher?.subtitle} />
      <Field name="rules" label="Rules" lines={3} initial={voucher?.rules} />
      <div className="fields short">
        <NumberField name="price" label="Price" initial={voucher?.price.amount} hint="What the buyer pays" required />
        <NumberField name="value" label="Value" initial={voucher?.value.amount} hint="Worth in the shop" required />
        <Field name="currency" label="Currency" initial={currency} required />
      </div>
      <h2>When a code works</h2>
      <div className="fields">
        <TimeField name="validity.from" label="Usable from" initial={voucher?.validity?.from} />
        <TimeField name="validity.until" label="Usable until" initial={voucher?.validity?.until} />
        <NumberField
          name="days"
          label="Usable for days"
          initial={voucher?.validity?.days}
          hint="From getting the code"
        />
      </div>
    </>
  );
}

export function readVoucher(values: Values, nowMs: number): Omit<CreateVoucherInput, "shopId"> {
  const [price, value] = [values.money("price"), values.money("value")];
  if (price && value && Number(price.amount) > Number(value.amount)) {
    values.warnings.push(`The price, ${formatMoney(price)}, is above the value, ${formatMoney(value)}.`);
  }
  const validity = {
    from: values.time("validity.from"),
    until: values.time("validity.until", nowMs),
    days: values.count("days"),
  };
  return {
    title: values.text("title")!,
    subtitle: values.text("subtitle"),
    rules: values.text("rules"),
    price: price!,
    value: value!,
    validity: Object.values(validity).some((limit) => limit !== null) ? validity : null,
  };
}
