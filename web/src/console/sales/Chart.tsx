import type { ReactElement } from "react";
import { formatCount } from "../format";
import type { Sample } from "./history";

const MIN_SPAN_MS = 10_000;

/** Stacked areas, painted tallest first, so that each needs only its upper edge. */
const LAYERS: Record<string, (sample: Sample) => number> = {
  remaining: ({ sold, pending, remaining }) => sold + pending + remaining,
  pending: ({ sold, pending }) => sold + pending,
  sold: ({ sold }) => sold,
};

export function Chart({ history, stock }: { history: Sample[]; stock: number }): ReactElement {
  const startMs = history[0]?.atMs ?? 0;
  const endMs = history.at(-1)?.atMs ?? 0;
  const spanMs = Math.max(MIN_SPAN_MS, endMs - startMs);
  const x = (atMs: number): number => 100 - ((endMs - atMs) / spanMs) * 100;

  function area(height: (sample: Sample) => number): string {
    const edge = history.map((sample) => `${x(sample.atMs)},${100 - (height(sample) / stock) * 100}`);
    return [`${x(startMs)},100`, ...edge, "100,100"].join(" ");
  }

  return (
    <div className="chart" role="img" aria-label="Remaining, pending and sold units over the last minute">
      <div className="units">
        <span>{formatCount(stock)}</span>
        <span>0</span>
      </div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        {Object.entries(LAYERS).map(([series, height]) => (
          <polygon key={series} className={series} points={area(height)} />
        ))}
        <path d="M0 25H100M0 50H100M0 75H100" />
      </svg>
      <div className="times">
        <span>{Math.round(spanMs / 1000)} s ago</span>
        <span>now</span>
      </div>
    </div>
  );
}
