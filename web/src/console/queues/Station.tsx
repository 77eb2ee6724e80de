import type { ReactElement } from "react";
import { formatCount } from "../format";
import { t } from "../i18n";
import { Stat } from "../ui/Stat";
import { HISTORY_MS, type Sample } from "./history";

interface Props {
  title: string;
  label: string;
  note?: string;
  samples: Sample[];
  measure: Exclude<keyof Sample, "atMs">;
}

/** One stop on an order's way, with its count and that count's last minute. */
export function Station({ title, label, note, samples, measure }: Props): ReactElement {
  const last = samples.at(-1);
  const peak = Math.round(Math.max(0, ...samples.map((sample) => sample[measure] ?? 0)));
  const x = (atMs: number): number => 100 - (((last?.atMs ?? 0) - atMs) / HISTORY_MS) * 100;
  const edge = samples.map((sample) => `${x(sample.atMs)},${100 - ((sample[measure] ?? 0) / (peak || 1)) * 95}`);
  const now = last?.[measure];
  return (
    <li className="card">
      <h2>{title}</h2>
      <Stat label={label} note={note}>
        {formatCount(now && Math.round(now))}
      </Stat>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
        <polygon points={`${x(samples[0]?.atMs ?? 0)},100 ${edge.join(" ")} 100,100`} />
      </svg>
      <small className="muted">{t("Peak in the last minute: {peak}", { peak: formatCount(peak) })}</small>
    </li>
  );
}
