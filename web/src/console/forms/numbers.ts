import { NumberParser } from "@internationalized/number";

/** A plain decimal such as "1234.5", or the two that may be meant. */
export type Reading = { decimal: string } | { either: { large: string; small: string } };

/** Marks that NFKC leaves as they are: a Chinese keyboard's full stop, Arabic's two marks, and the minus sign. */
const MARKS: Record<string, string> = { "。": ".", "٫": ".", "٬": " ", "−": "-", "'": " ", "’": " " };

/**
 * Reads a number as it is written in the locale, and in any other way that can mean only one thing.
 * `fine` says that three decimals are usual in the field, as in a latitude or a dinar.
 */
export function readNumber(typed: string, locale: string, fine = false): Reading | undefined {
  const parser = new NumberParser(locale);
  const text = typed
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace(/\p{Nd}/gu, (digit) => String(parser.parse(digit)))
    .replace(/./gu, (mark) => MARKS[mark] ?? mark)
    .trim();
  const [, sign, body] = /^(-?)([\d., ]*\d)$/.exec(text) ?? [];
  if (!body) return undefined;

  // Chinese groups digits by four. More decimals than that are usual only in a fine field.
  const grouped = fine ? /^([1-9]\d{0,3})([.,])(\d{4})$/ : /^([1-9]\d{0,3})([.,])(\d{4,15})$/;
  const [, before, mark, after] = /^([1-9]\d{0,2})([.,])(\d{3})$/.exec(body) ?? grouped.exec(body) ?? [];
  if (mark) {
    // 1.000 is one or a thousand. It is taken only where the locale and the field agree.
    const [group, point] = [markOf(locale, "group"), markOf(locale, "decimal")];
    if (mark === point && fine) return { decimal: `${sign}${before}.${after}` };
    if (mark === group && !fine && after?.length === 3) return { decimal: `${sign}${before}${after}` };
    const small = writeNumber(`${sign}${before}.${after}`, locale, 0);
    return { either: { large: `${sign}${before}${after}`, small } };
  }

  // The last mark is the decimal one, unless it is repeated.
  const last = /([.,])\d+$/.exec(body)?.[1];
  const [whole = "", fraction] = last && body.split(last).length === 2 ? body.split(last) : [body];
  if (!/^(\d*|[1-9]\d{0,2}([., ])(\d{2,3}\2)*\d{3})$/.test(whole)) return undefined;
  return { decimal: `${sign}${whole.replace(/\D/g, "") || "0"}${fraction ? `.${fraction}` : ""}` };
}

/** As `readNumber` takes it back. A string keeps its trailing zeros, unless `leastDecimals` says otherwise. */
export function writeNumber(value: number | string, locale: string, leastDecimals?: number): string {
  const minimumFractionDigits = leastDecimals ?? (typeof value === "string" ? decimalsOf(value) : 0);
  const options = { useGrouping: false, minimumFractionDigits, maximumFractionDigits: 20 };
  return new Intl.NumberFormat(locale, options).format(value as number);
}

export function decimalsOf(decimal: string): number {
  return decimal.split(".")[1]?.length ?? 0;
}

function markOf(locale: string, type: "group" | "decimal"): string | undefined {
  const mark = new Intl.NumberFormat(locale).formatToParts(1_000_000.5).find((part) => part.type === type)?.value;
  return mark && (MARKS[mark] ?? mark);
}
