import type { ReactElement, ReactNode } from "react";

interface Props {
  label: string;
  /** Makes the label the chart's legend for this series. */
  series?: "sold" | "pending" | "remaining";
  note?: string;
  children: ReactNode;
}

export function Stat({ label, series, note, children }: Props): ReactElement {
  return (
    <div className="stat" role="group" aria-label={label}>
      <span className="muted">
        {series && <span className={`swatch ${series}`} />}
        {label}
      </span>
      <strong>{children}</strong>
      {note && <small className="muted">{note}</small>}
    </div>
  );
}
