import type { TimelineStep } from "../../generated/graphql";

export interface Point {
  atMs: number;
  /** All up to then, also those whose units came back. */
  orders: number;
}

/** From the server's record, so it is the same whenever the page was opened, and whatever it has missed. */
export function curveOf(steps: TimelineStep[]): Point[] {
  let orders = 0;
  const start = steps.slice(0, 1).map(({ from }) => ({ atMs: Date.parse(from), orders }));
  return [...start, ...steps.map((step) => ({ atMs: Date.parse(step.until), orders: (orders += step.orders) }))];
}

/** Over a second at least, so that two orders in a millisecond are not 2,000 a second. */
export function peakPerSecond(curve: Point[]): number {
  const rates = curve.map((start) => {
    const end = curve.find(({ atMs }) => atMs - start.atMs >= 1000) ?? curve.at(-1)!;
    return ((end.orders - start.orders) * 1000) / Math.max(1000, end.atMs - start.atMs);
  });
  return Math.max(0, ...rates);
}

/** From the first order until there were that many. */
export function msUntil(curve: Point[], orders: number): number | undefined {
  const reached = curve.find((point) => point.orders >= orders);
  return reached && reached.atMs - curve[0]!.atMs;
}
