import { useEffect, useEffectEvent, useState } from "react";
import type { SaleFragment } from "../../generated/graphql";

const SAMPLE_MS = 200;
const KEEP_MS = 60_000;
const RATE_WINDOW_MS = 1000;

export interface Sample {
  atMs: number;
  sold: number;
  pending: number;
  remaining: number;
  ordersPerSecond: number;
}

/** The last minute of a sale, as this page saw it. The server keeps no history. */
export function useHistory(sale: SaleFragment): Sample[] {
  const [history, setHistory] = useState<Sample[]>([]);
  const record = useEffectEvent(() => setHistory(extend(history, sale, performance.now())));
  useEffect(() => {
    const timer = setInterval(() => record(), SAMPLE_MS);
    return () => clearInterval(timer);
  }, []);
  return history;
}

function extend(history: Sample[], sale: SaleFragment, atMs: number): Sample[] {
  // While Redis is out of reach only `sold` is known.
  const counts = { sold: sale.sold, pending: sale.pending ?? 0, remaining: sale.remaining ?? 0 };
  const earlier = history.findLast((sample) => atMs - sample.atMs >= RATE_WINDOW_MS) ?? history[0];
  const taken = earlier ? counts.sold + counts.pending - earlier.sold - earlier.pending : 0;
  const ordersPerSecond = earlier && taken > 0 ? Math.round((taken * 1000) / (atMs - earlier.atMs)) : 0;
  return [...history.filter((sample) => atMs - sample.atMs <= KEEP_MS), { atMs, ...counts, ordersPerSecond }];
}
