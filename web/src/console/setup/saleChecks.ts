import type { SaleFragment, SaleInput } from "../../generated/graphql";
import { formatCount } from "../format";
import { isBefore, type Values } from "../forms/values";
import { later, t } from "../i18n";

interface Circumstances {
  nowMs: number;
  /** When the voucher's codes stop working. */
  usableUntil?: string | null;
  /** The sale that is being edited. */
  old?: SaleFragment | null;
}

/** Judges a sale's fields against each other, so that the review shows no sale that the server would refuse. */
export function checkSale(values: Values, sale: SaleInput, circumstances: Circumstances): void {
  if (!sale.beginsAt || !sale.endsAt) return;
  checkTimes(values, sale, circumstances);
  checkUnits(values, sale, circumstances);
  warnOfLosers(values, sale, circumstances);
}

function checkTimes(values: Values, sale: SaleInput, { nowMs, usableUntil }: Circumstances): void {
  const { beginsAt, endsAt, draw, waves } = sale;
  if (!isBefore(beginsAt, endsAt)) return void values.refuse("endsAt", later("The end must come after the beginning."));
  if (isBefore(usableUntil, endsAt)) {
    const blamed = values.has("validity.until") ? "validity.until" : "endsAt";
    values.refuse(blamed, later("Codes must stay usable until the sale ends."));
  }
  if (draw && Date.parse(beginsAt) <= nowMs) {
    values.refuse("beginsAt", later("The sale must begin in the future, so that buyers can enter its draw."));
  }
  if (draw?.entriesOpenAt && !isBefore(draw.entriesOpenAt, beginsAt)) {
    values.refuse("entriesOpenAt", later("Entries must open before the sale begins."));
  }
  const outside = later("Each wave must come after the sale begins, and before it ends. The start needs no wave.");
  waves?.forEach(({ at }, place) => {
    if (at && !(isBefore(beginsAt, at) && isBefore(at, endsAt))) values.refuse(`waves.${place}.at`, outside);
  });
}

/** The stock includes the waves, so a larger wave takes its units from what is on sale before it. */
function checkUnits(values: Values, { stock, beginsAt, waves }: SaleInput, { nowMs, old }: Circumstances): void {
  if (stock === null) return;
  const withheld = waves?.reduce((units, wave) => units + (Date.parse(wave.at) > nowMs ? wave.units : 0), 0) ?? 0;
  const taken = (old?.sold ?? 0) + (old?.pending ?? 0);
  const onSale = stock - withheld - taken;
  if (onSale < 0 && withheld > 0) {
    const message = "The stock includes the waves and what is sold, so it must be at least {least, number}.";
    values.refuse("stock", later(message, { least: withheld + taken }));
  }
  const isRunning = !!old && Date.parse(beginsAt) <= nowMs;
  values.results.push([isRunning ? t("On sale now") : t("On sale at the start"), formatCount(Math.max(0, onSale))]);
  if (onSale === 0 && withheld > (old?.withheld ?? 0)) {
    values.warnings.push(t("No unit is on sale until the next wave. To add units, raise the stock too."));
  }
  const freed = old ? old.withheld - withheld - Math.max(0, old.stock - stock) : 0;
  if (freed > 0) {
    values.warnings.push(
      t("{freed, plural, one {# unit} other {# units}} of the waves will no longer be held back.", { freed }),
    );
  }
}

/** No later edit gives a buyer their place in line back. */
function warnOfLosers(values: Values, sale: SaleInput, { nowMs, old }: Circumstances): void {
  if (!old?.waiting) return;
  const isDrawing = !!old.draw && !old.draw.seed;
  if (Date.parse(sale.endsAt) <= nowMs || (old.waitingList && !sale.waitingList && !isDrawing)) {
    values.warnings.push(
      t(
        "{losers, plural, one {The buyer who waits loses their place} other {The # buyers who wait lose their places}} for good.",
        { losers: old.waiting },
      ),
    );
  }
}
