import type { ReactElement } from "react";
import { formatCount, formatDuration, formatSecond } from "../format";
import type { Point } from "./curve";

export function Chart({ curve, stock }: { curve: Point[]; stock: number }): ReactElement | null {
  const [first, last] = [curve[0], curve.at(-1)];
  if (!first || !last) return null;
  const [spanMs, top] = [last.atMs - first.atMs, Math.max(stock, last.orders)];
  const edge = curve.map(({ atMs, orders }) => `${((atMs - first.atMs) / spanMs) * 100},${100 - (orders / top) * 100}`);
  return (
    <div className="chart" role="img" aria-label={`${formatCount(last.orders)} orders in ${formatDuration(spanMs)}`}>
      <div className="units">
        <span>{formatCount(top)}</span>
        <span>0</span>
      </div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none">
        <polygon points={`${edge.join(" ")} 100,100`} />
        <path d="M0 25H100M0 50H100M0 75H100" />
      </svg>
      <div className="times">
        <span>{formatSecond(first.atMs)}</span>
        <span>{formatDuration(spanMs)} later</span>
      </div>
    </div>
  );
}
