import type { TimelineStep } from "../../generated/graphql";

export interface Point {
  atMs: number;
  /** All up to then, also those whose units came back. */
  orders: number;
  /** Those of them that still hold their unit. */
  sold: number;
}

/** From the server's record, so it is the same whenever the page was opened, and whatever it has missed. */
export function curveOf(steps: TimelineStep[]): Point[] {
  let [orders, sold] = [0, 0];
  const start = steps.slice(0, 1).map(({ from }) => ({ atMs: Date.parse(from), orders, sold }));
  const ends = steps.map((step) => {
    [orders, sold] = [orders + step.orders, sold + step.orders - step.released];
    return { atMs: Date.parse(step.until), orders, sold };
  });
  return [...start, ...ends];
}

/** Over a second at least, so that two orders in a millisecond are not 2,000 a second. */
export function peakPerSecond(curve: Point[]): number {
  const rates = curve.map((start) => {
    const end = curve.find(({ atMs }) => atMs - start.atMs >= 1000) ?? curve.at(-1)!;
    return ((end.orders - start.orders) * 1000) / Math.max(1000, end.atMs - start.atMs);
  });
  return Math.max(0, ...rates);
}
