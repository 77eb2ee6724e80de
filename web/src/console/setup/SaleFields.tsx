import { type ReactElement, useState } from "react";
import type { SaleFragment, SaleInput } from "../../generated/graphql";
import { useClock } from "../api/clock";
import { useWasTicked } from "../forms/draft";
import { Checkbox, Field, NumberField, TimeField } from "../forms/Field";
import type { Values } from "../forms/values";
import { later, t } from "../i18n";
import { checkSale } from "./saleChecks";
import { readWaves, WaveFields } from "./WaveFields";

const HOUR_MS = 60 * 60 * 1000;
const MOST_PER_BUYER = 20;
const MOST_RETRIES = 10;

export function SaleFields({ sale }: { sale?: SaleFragment | null }): ReactElement {
  const [nowMs] = useState(useClock());
  const [isDraw, setIsDraw] = useState(useWasTicked("isDraw") ?? false);
  // A draw usually has a waiting list, so ticking Draw ticks that too. Unticking it changes nothing.
  const onDraw = ({ checked, form }: HTMLInputElement): void => {
    setIsDraw(checked);
    if (checked) (form!.elements.namedItem("waitingList") as HTMLInputElement).checked = true;
  };
  const minutes = sale?.paymentWindowSeconds && Number((sale.paymentWindowSeconds / 60).toFixed(2));
  return (
    <>
      <div className="fields">
        <TimeField name="beginsAt" label={t("Begins")} initial={sale?.beginsAt ?? nowMs} required />
        <TimeField name="endsAt" label={t("Ends")} initial={sale?.endsAt ?? nowMs + 2 * HOUR_MS} required />
        <NumberField name="stock" label={t("Stock")} initial={sale?.stock ?? 100} inputMode="numeric" required />
        <NumberField
          name="paymentWindowSeconds"
          label={t("Minutes to pay")}
          initial={minutes}
          hint={t("Unpaid orders then expire")}
        />
        <NumberField
          name="perBuyer"
          label={t("Most for one buyer")}
          initial={sale?.perBuyer ?? 1}
          inputMode="numeric"
          required
        />
        <NumberField
          name="retries"
          label={t("Further tries")}
          initial={sale?.retries ?? 0}
          inputMode="numeric"
          hint={t("After an order expires or is given up")}
          required
        />
      </div>
      <WaveFields initial={sale?.waves} />
      <h2>{t("Who gets one")}</h2>
      {!sale && (
        <Checkbox
          name="isDraw"
          label={t("Draw")}
          hint={t("Buyers enter until the sale begins, and chance decides. Being fast gains nothing.")}
          onChange={({ target }) => onDraw(target)}
        />
      )}
      {isDraw && <TimeField name="entriesOpenAt" label={t("Entries open")} hint={t("At once, if left empty")} />}
      <Checkbox
        name="waitingList"
        label={t("Waiting list")}
        initial={sale?.waitingList}
        hint={t("Units that come back go to whoever has waited longest.")}
      />
      <div className="fields">
        <Field
          name="audience.role"
          label={t("Only for the role")}
          initial={sale?.audience?.role}
          hint={t("Such as member")}
        />
        <TimeField name="audience.until" label={t("For everybody from")} initial={sale?.audience?.until} />
      </div>
    </>
  );
}

/** `usableUntil` is when the voucher's codes stop working, and `old` the sale that is being edited. */
export function readSale(
  values: Values,
  nowMs: number,
  usableUntil?: string | null,
  old?: SaleFragment | null,
): SaleInput {
  const [role, until] = [values.text("audience.role"), values.time("audience.until", nowMs)];
  if (until && !role) values.refuse("audience.role", later("Name the role that may buy before everybody."));
  const sale = {
    stock: values.count("stock", Math.min(1, old?.stock ?? 1))!,
    beginsAt: values.time("beginsAt", nowMs)!,
    endsAt: values.time("endsAt", nowMs)!,
    paymentWindowSeconds: values.minutes("paymentWindowSeconds"),
    draw: values.checked("isDraw") ? { entriesOpenAt: values.time("entriesOpenAt") } : null,
    waitingList: values.checked("waitingList"),
    audience: role ? { role, until } : null,
    perBuyer: values.count("perBuyer", 1, MOST_PER_BUYER),
    retries: values.count("retries", 0, MOST_RETRIES),
    waves: readWaves(values, nowMs),
  };
  checkSale(values, sale, { nowMs, usableUntil, old });
  return sale;
}
