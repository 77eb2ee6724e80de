import type { Money, Validity } from "../generated/graphql";
import { decimalsOf } from "./forms/numbers";
import { locale, type Message, t } from "./i18n";

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The browser's zone as people call it, such as "China Standard Time". */
export function formatZone(): string {
  const parts = new Intl.DateTimeFormat(locale(), { timeZoneName: "longGeneric" }).formatToParts();
  return parts.find(({ type }) => type === "timeZoneName")?.value ?? TIME_ZONE;
}

export function formatCount(count: number | null | undefined): string {
  return count?.toLocaleString(locale()) ?? "–";
}

export function formatList(items: string[]): string {
  return new Intl.ListFormat(locale(), { style: "narrow" }).format(items);
}

export function formatMoney({ amount, currency }: Money): string {
  // Browsers give some currencies fewer decimals than they have, and would round HUF 49.50.
  const decimals = /\.\d*[1-9]/.test(amount) ? decimalsOf(amount) : undefined;
  const usual = new Intl.NumberFormat(locale(), { style: "currency", currency }).resolvedOptions();
  const minimumFractionDigits = Math.max(decimals ?? 0, usual.minimumFractionDigits ?? 0);
  // Intl formats a string exactly, where a number could round.
  return new Intl.NumberFormat(locale(), { style: "currency", currency, minimumFractionDigits }).format(
    amount as `${number}`,
  );
}

export function formatDistance(meters: number): string {
  return (meters / 1000).toLocaleString(locale(), { style: "unit", unit: "kilometer", maximumFractionDigits: 1 });
}

export function formatTime(time: string): string {
  return new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" });
}

export function formatSecond(time: string | number): string {
  return new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "medium" });
}

/** As a `datetime-local` field holds it. */
export function localTime(atMs: number): string {
  const offsetMs = new Date(atMs).getTimezoneOffset() * 60_000;
  return new Date(atMs - offsetMs).toISOString().slice(0, 16);
}

/** "0.25 s", or "1 d 2 h 30 min". */
export function formatDuration(ms: number): string {
  if (ms < 60_000)
    return t("{count} s", { count: (ms / 1000).toLocaleString(locale(), { maximumSignificantDigits: 2 }) });
  const seconds = Math.round(ms / 1000);
  const parts: [Message, number][] = [
    ["{count} d", seconds / 86_400],
    ["{count} h", (seconds / 3600) % 24],
    ["{count} min", (seconds / 60) % 60],
    ["{count} s", seconds % 60],
  ];
  return parts.flatMap(([unit, count]) => (count >= 1 ? t(unit, { count: Math.floor(count) }) : [])).join(" ");
}

/** The age of a backlog, if there is one. */
export function formatOldest(seconds: number | null | undefined): string | undefined {
  return seconds ? t("oldest {age}", { age: formatDuration(seconds * 1000) }) : undefined;
}

/** The empty string for a code that can always be used. */
export function formatValidity({ from, until, days }: Validity): string {
  const limits = [
    from && t("from {time}", { time: formatTime(from) }),
    days && t("for {days, plural, one {# day} other {# days}}", { days }),
    until && t(days ? "but only until {time}" : "until {time}", { time: formatTime(until) }),
  ];
  return limits.filter(Boolean).join(" ");
}

/** "2d 03:04:05". Rounds up, so that zero shows only once the time has come. */
export function formatCountdown(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const days = Math.floor(seconds / 86_400);
  const clock = new Date(seconds * 1000).toISOString().slice(-13, -5);
  return days > 0 ? t("{days}d {clock}", { days, clock }) : clock;
}
