import type { ReactElement } from "react";
import { formatCount, formatDuration, formatSecond } from "../format";
import { t } from "../i18n";
import type { Point } from "./curve";

export function Chart({ curve, stock }: { curve: Point[]; stock: number }): ReactElement | null {
  const [first, last] = [curve[0], curve.at(-1)];
  if (!first || !last) return null;
  const [spanMs, top] = [last.atMs - first.atMs, Math.max(stock, last.sold, 1)];
  const edge = curve.map(({ atMs, sold }) => `${((atMs - first.atMs) / spanMs) * 100},${100 - (sold / top) * 100}`);
  return (
    <div
      className="chart"
      role="img"
      aria-label={t("{sold, number} sold in {time}", { sold: last.sold, time: formatDuration(spanMs) })}
    >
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
        <span>{t("{time} later", { time: formatDuration(spanMs) })}</span>
      </div>
    </div>
  );
}
