import { type ReactElement, useState } from "react";
import type { SaleFragment, SaleInput } from "../../generated/graphql";
import { useClock } from "../api/clock";
import { Checkbox, Field, NumberField, TimeField } from "../forms/Field";
import type { Values } from "../forms/values";

const HOUR_MS = 60 * 60 * 1000;

export function SaleFields({ sale }: { sale?: SaleFragment | null }): ReactElement {
  const [nowMs] = useState(useClock());
  const [isDraw, setIsDraw] = useState(false);
  const minutes = sale?.paymentWindowSeconds && Number((sale.paymentWindowSeconds / 60).toFixed(2));
  return (
    <>
      <div className="fields">
        <TimeField name="beginsAt" label="Begins" initial={sale?.beginsAt ?? nowMs} required />
        <TimeField name="endsAt" label="Ends" initial={sale?.endsAt ?? nowMs + 2 * HOUR_MS} required />
        <NumberField name="stock" label="Stock" initial={sale?.stock ?? 100} inputMode="numeric" required />
        <NumberField
          name="paymentWindowSeconds"
          label="Minutes to pay"
          initial={minutes}
          hint="Unpaid orders then expire"
        />
      </div>
      <h2>Who gets one</h2>
      {!sale && (
        <Checkbox
          name="isDraw"
          label="Draw"
          hint="Buyers enter until the sale begins, and chance decides. Being fast gains nothing."
          onChange={({ target }) => setIsDraw(target.checked)}
        />
      )}
      {isDraw && <TimeField name="entriesOpenAt" label="Entries open" hint="At once, if left empty" />}
      <Checkbox
        key={String(isDraw)}
        name="waitingList"
        label="Waiting list"
        initial={sale?.waitingList ?? isDraw}
        hint="Units that come back go to whoever has waited longest."
      />
      <div className="fields">
        <Field name="audience.role" label="Only for the role" initial={sale?.audience?.role} hint="Such as member" />
        <TimeField name="audience.until" label="For everybody from" initial={sale?.audience?.until} />
      </div>
    </>
  );
}

export function readSale(values: Values, nowMs: number): SaleInput {
  const [role, until] = [values.text("audience.role"), values.time("audience.until", nowMs)];
  if (until && !role) values.refuse("audience.role", "Name the role that may buy before everybody.");
  return {
    stock: values.count("stock")!,
    beginsAt: values.time("beginsAt", nowMs)!,
    endsAt: values.time("endsAt", nowMs)!,
    paymentWindowSeconds: values.minutes("paymentWindowSeconds"),
    draw: values.checked("isDraw") ? { entriesOpenAt: values.time("entriesOpenAt") } : null,
    waitingList: values.checked("waitingList"),
    audience: role ? { role, until } : null,
  };
}
