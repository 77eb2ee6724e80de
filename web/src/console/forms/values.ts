import type { MoneyInput } from "../../generated/graphql";
import type { Problem } from "../api/problems";
import { formatCount, formatDuration, formatMoney, formatTime, LOCALE, localTime } from "../format";
import { readNumber } from "./numbers";

const MOST_COUNT = 2 ** 31 - 1;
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
    if (control?.validity.badInput) return this.refuse(name, "Fill in the whole of it.");
    if (!text) return control?.required ? this.refuse(name, "Fill this in.") : null;
    return this.understood(name, text, control instanceof HTMLSelectElement ? control.selectedOptions[0]!.text : text);
  }

  checked(name: string): boolean {
    const checked = !!(this.control(name) as HTMLInputElement | undefined)?.checked;
    return this.understood(name, checked, checked ? "Yes" : "No");
  }

  count(name: string): number | null {
    const count = this.number(name);
    if (count === null) return null;
    if (!Number.isInteger(count)) return this.refuse(name, "Must be a whole number.");
    if (Math.abs(count) > MOST_COUNT) return this.refuse(name, `Must be at most ${formatCount(MOST_COUNT)}.`);
    return this.understood(name, count, formatCount(count));
  }

  number(name: string, fine = false): number | null {
    const decimal = this.decimal(name, fine);
    if (decimal === null) return null;
    return Number.isFinite(Number(decimal)) ? Number(decimal) : this.refuse(name, "This is too large.");
  }

  /** In seconds. */
  minutes(name: string): number | null {
    const minutes = this.number(name);
    if (minutes === null) return null;
    const seconds = Math.round(minutes * 60);
    if (seconds >= 1 && minutes <= MOST_MINUTES) return this.understood(name, seconds, formatDuration(seconds * 1000));
    return this.refuse(name, `Must be more than 0 and at most ${formatCount(MOST_MINUTES)} minutes.`);
  }

  /** In the currency of the field "currency". */
  money(name: string): MoneyInput | null {
    const currency = this.text("currency")?.normalize("NFKC").toUpperCase() ?? "";
    const format = /^[A-Z]{3}$/.test(currency) && new Intl.NumberFormat(LOCALE, { style: "currency", currency });
    const amount = this.decimal(name, format && format.resolvedOptions().maximumFractionDigits! >= 3);
    if (amount === null) return null;
    if (!format) return this.refuse("currency", "Use three letters, such as EUR.");
    if (!/^-?\d{1,15}(\.\d{1,8})?$/.test(amount)) return this.refuse(name, "This has too many digits.");
    this.understood("currency", currency, currency);
    return this.understood(name, { amount, currency }, formatMoney({ amount, currency }));
  }

  /** In the browser's zone. With `nowMs`, a time that was changed to one before it gets a warning. */
  time(name: string, nowMs?: number): string | null {
    const text = this.text(name);
    if (text === null) return null;
    const [time, control] = [new Date(text), this.control(name) as HTMLInputElement];
    if (!/^\d{4}-/.test(text) || time.getTime() < 0) return this.refuse(name, "Must lie in the years 1970 to 9999.");
    const [label, reading] = [labelOf(control), formatTime(time.toISOString())];
    if (!text.startsWith(localTime(time.getTime()))) {
      this.warnings.push(`${label}: the clocks skip ${text.slice(11)} on that day, so it will be ${reading}.`);
    }
    if (nowMs !== undefined && time.getTime() < nowMs && text !== control.defaultValue) {
      this.warnings.push(`${label}: ${reading} is in the past.`);
    }
    return this.understood(name, time.toISOString(), reading);
  }

  refuse(name: string, message: string): null {
    this.problems.push({ field: [name], message });
    return null;
  }

  private decimal(name: string, fine: boolean): string | null {
    const text = this.text(name);
    const reading = text === null ? null : readNumber(text, LOCALE, fine);
    return reading && ("problem" in reading ? this.refuse(name, reading.problem) : reading.decimal);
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

function labelOf(control: Control): string {
  return control.labels?.[0]?.textContent?.replace(" (optional)", "") ?? control.name;
}
