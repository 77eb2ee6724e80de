import type { Money } from "../generated/graphql";

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function formatCount(count: number | null | undefined): string {
  return count?.toLocaleString() ?? "–";
}

export function formatMoney({ amount, currency }: Money): string {
  // Intl formats a string exactly, where a number could round.
  return new Intl.NumberFormat(undefined, { style: "currency", currency }).format(amount as `${number}`);
}

export function formatTime(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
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
