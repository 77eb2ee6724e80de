import type { Money, Validity } from "../generated/graphql";
import { decimalsOf } from "./forms/numbers";

export const { locale: LOCALE, timeZone: TIME_ZONE } = Intl.DateTimeFormat().resolvedOptions();

export function formatCount(count: number | null | undefined): string {
  return count?.toLocaleString() ?? "–";
}

export function formatMoney({ amount, currency }: Money): string {
  // Browsers give some currencies fewer decimals than they have, and would round HUF 49.50.
  const decimals = /\.\d*[1-9]/.test(amount) ? decimalsOf(amount) : undefined;
  const usual = new Intl.NumberFormat(LOCALE, { style: "currency", currency }).resolvedOptions();
  const minimumFractionDigits = Math.max(decimals ?? 0, usual.minimumFractionDigits ?? 0);
  // Intl formats a string exactly, where a number could round.
  return new Intl.NumberFormat(LOCALE, { style: "currency", currency, minimumFractionDigits }).format(
    amount as `${number}`,
  );
}

export function formatTime(time: string): string {
  return new Date(time).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });
}

export function formatSecond(time: string | number): string {
  return new Date(time).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "medium" });
}

/** As a `datetime-local` field holds it. */
export function localTime(atMs: number): string {
  const offsetMs = new Date(atMs).getTimezoneOffset() * 60_000;
  return new Date(atMs - offsetMs).toISOString().slice(0, 16);
}

/** "0.25 s", or "1 d 2 h 30 min". */
export function formatDuration(ms: number): string {
  if (ms < 60_000) return `${(ms / 1000).toLocaleString(LOCALE, { maximumSignificantDigits: 2 })} s`;
  const seconds = Math.round(ms / 1000);
  const parts = { d: seconds / 86_400, h: (seconds / 3600) % 24, min: (seconds / 60) % 60, s: seconds % 60 };
  const counted = Object.entries(parts).filter(([, count]) => count >= 1);
  return counted.map(([unit, count]) => `${Math.floor(count)} ${unit}`).join(" ");
}

/** The empty string for a code that can always be used. */
export function formatValidity({ from, until, days }: Validity): string {
  const limits = [
    from && `from ${formatTime(from)}`,
    days && `for ${formatCount(days)} ${days === 1 ? "day" : "days"}`,
    until && `${days ? "but only " : ""}until ${formatTime(until)}`,
  ];
  return limits.filter(Boolean).join(" ");
}

/** SOLD_OUT becomes "Sold out". */
export function formatEnum(value: string): string {
  return value.charAt(0) + value.slice(1).toLowerCase().replaceAll("_", " ");
}

/** "2d 03:04:05". Rounds up, so that zero shows only once the time has come. */
export function formatCountdown(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const days = Math.floor(seconds / 86_400);
  const clock = new Date(seconds * 1000).toISOString().slice(-13, -5);
  return days > 0 ? `${days}d ${clock}` : clock;
}
