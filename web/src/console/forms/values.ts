import type { MoneyInput } from "../../generated/graphql";
import type { Problem } from "../api/problems";
import { formatCount, formatDuration, formatList, formatMoney, formatTime, localTime } from "../format";
import { DEVICE_LOCALE, later, t, type Words } from "../i18n";
import { decimalsIn } from "../money";
import { readNumber } from "./numbers";

const MOST_COUNT = 2 ** 31 - 1;
const MOST_MONEY = 999_999_999_999_999;
const MOST_DECIMALS = 8;
const MOST_MINUTES = 366 * 24 * 60;

export type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

export function controlsOf(form: HTMLFormElement): Control[] {
  return [...form.querySelectorAll<Control>("input, textarea, select")];
}

/**
 * Reads a form's fields by name, as people type them. A field that is blank, wrong or not there reads as null.
 * A blank one that is required is a problem too, so a form with no problems has no null in those.
 */
export class Values {
  readonly problems: Problem[] = [];
  /** What is allowed, but probably a mistake. */
  readonly warnings: string[] = [];
  /** What follows from several fields, with its label, for the review. */
  readonly results: [string, string][] = [];
  private readonly readings = new Map<Control, string>();

  constructor(private readonly form: HTMLFormElement) {}

  /** The label of each field that was filled in, with how it was understood. */
  get entered(): [string, string][] {
    const filled = controlsOf(this.form).filter((control) => this.readings.has(control));
    return filled.map((control) => [labelOf(control), this.readings.get(control)!]);
  }

  text(name: string): string | null {
    const control = this.control(name);
    const text = control?.value.replace(/^[\s\u200b\u200e\u200f]+|[\s\u200b\u200e\u200f]+$/g, "");
    if (control?.validity.badInput) return this.refuse(name, later("Fill in the whole of it."));
    if (!text) return control?.required ? this.refuse(name, later("Fill this in.")) : null;
    return this.understood(name, text, control instanceof HTMLSelectElement ? control.selectedOptions[0]!.text : text);
  }

  /** Without trimming, for where a space makes it something else. */
  exactly(name: string): string | null {
    return this.control(name)?.value || this.text(name);
  }

  /** One item a line. */
  lines(name: string): string[] {
    return this.text(name)?.split(/\s*\n\s*/) ?? [];
  }

  checked(name: string): boolean {
    const checked = !!(this.control(name) as HTMLInputElement | undefined)?.checked;
    return this.understood(name, checked, checked ? t("Yes") : t("No"));
  }

  /** The values of the ticked boxes of that name, which share a fieldset. */
  choices(name: string): string[] {
    const boxes = controlsOf(this.form).filter((box) => box.name === name && (box as HTMLInputElement).checked);
    if (boxes[0]) this.readings.set(boxes[0], formatList(boxes.map((box) => box.labels?.[0]?.textContent ?? "")));
    return boxes.map((box) => box.value);
  }

  has(name: string): boolean {
    return !!this.control(name);
  }

  count(name: string, least = -MOST_COUNT, most = MOST_COUNT): number | null {
    const decimal = this.decimal(name, false);
    if (decimal === null) return null;
    // Not 1,00 either, which is a slip for a hundred sooner than a way to write one.
    if (decimal.includes(".")) return this.refuse(name, later("Must be a whole number."));
    const count = Number(decimal);
    if (count < least) return this.refuse(name, later("Must be at least {least, number}.", { least }));
    if (count > most) return this.refuse(name, later("Must be at most {most, number}.", { most }));
    return this.understood(name, count, formatCount(count));
  }

  number(name: string, fine = false): number | null {
    const decimal = this.decimal(name, fine);
    if (decimal === null) return null;
    if (Math.abs(Number(decimal)) <= MOST_COUNT) return Number(decimal);
    return this.refuse(name, later("Must be at most {most, number}.", { most: MOST_COUNT }));
  }

  /** In seconds. */
  minutes(name: string): number | null {
    const minutes = this.number(name);
    if (minutes === null) return null;
    const seconds = Math.round(minutes * 60);
    if (seconds >= 1 && minutes <= MOST_MINUTES) return this.understood(name, seconds, formatDuration(seconds * 1000));
    return this.refuse(name, later("Must be more than 0 and at most {most, number} minutes.", { most: MOST_MINUTES }));
  }

  /** In the currency of the field "currency". */
  money(name: string): MoneyInput | null {
    const currency = this.text("currency")?.normalize("NFKC").toUpperCase() ?? "";
    const most = decimalsIn(currency);
    const amount = this.decimal(name, most >= 3);
    if (amount === null) return null;
    if (!/^[A-Z]{3}$/.test(currency)) return this.refuse("currency", later("Use three letters, such as EUR."));
    const [whole = "", fraction = ""] = amount.split(".");
    if (whole.startsWith("-")) return this.refuse(name, later("Must be at least {least, number}.", { least: 0 }));
    if (Number(whole) > MOST_MONEY)
      return this.refuse(name, later("Must be at most {most, number}.", { most: MOST_MONEY }));
    if (fraction.length > MOST_DECIMALS || fraction.replace(/0+$/, "").length > most) {
      const message = "{currency} has {most, plural, =0 {no decimal places} other {# decimal places}}.";
      return this.refuse(name, later(message, { currency, most }));
    }
    this.understood("currency", currency, currency);
    return this.understood(name, { amount, currency }, formatMoney({ amount, currency }));
  }

  /** In the browser's zone. With `nowMs`, a time that was changed to one before it gets a warning. */
  time(name: string, nowMs?: number): string | null {
    const text = this.text(name);
    if (text === null) return null;
    const [time, control] = [new Date(text), this.control(name) as HTMLInputElement];
    if (!/^\d{4}-/.test(text) || time.getTime() < 0)
      return this.refuse(name, later("Must lie in the years 1970 to 9999."));
    const [label, reading] = [labelOf(control), formatTime(time.toISOString())];
    if (!text.startsWith(localTime(time.getTime()))) {
      const values = { label, skipped: text.slice(11), reading };
      this.warnings.push(t("{label}: the clocks skip {skipped} on that day, so it will be {reading}.", values));
    }
    if (nowMs !== undefined && time.getTime() < nowMs && text !== control.dataset.initial) {
      this.warnings.push(t("{label}: {reading} is in the past.", { label, reading }));
    }
    // The field shows no seconds, and must not drop those of a time that nobody has touched.
    return this.understood(
      name,
      (text === control.dataset.initial && control.dataset.exact) || time.toISOString(),
      reading,
    );
  }

  refuse(name: string, words: Words): null {
    this.problems.push({ field: [name], words });
    return null;
  }

  private decimal(name: string, fine: boolean): string | null {
    const text = this.text(name);
    if (text === null) return null;
    const reading = readNumber(text, DEVICE_LOCALE, fine);
    if (!reading) return this.refuse(name, later("This is not a number. Use digits alone, without a unit."));
    return "decimal" in reading
      ? reading.decimal
      : this.refuse(name, later("Do you mean {large} or {small}? Write it that way.", reading.either));
  }

  private understood<Value>(name: string, value: Value, reading: string): Value {
    const control = this.control(name);
    if (control) this.readings.set(control, reading);
    return value;
  }

  private control(name: string): Control | undefined {
    return controlsOf(this.form).find((control) => control.name === name);
  }
}

/** False if either time is missing. */
export function isBefore(one: string | null | undefined, other: string | null | undefined): boolean {
  return !!one && !!other && Date.parse(one) < Date.parse(other);
}

function labelOf(control: Control): string {
  return control.closest("fieldset")?.querySelector("legend")?.textContent ?? control.dataset.label ?? control.name;
}
