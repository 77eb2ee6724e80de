import type { ReactElement, ReactNode } from "react";

export function Stat({ label, note, children }: { label: string; note?: string; children: ReactNode }): ReactElement {
  return (
    <div className="stat" role="group" aria-label={label}>
      <span className="muted">{label}</span>
      <strong>{children}</strong>
      {note && <small className="muted">{note}</small>}
    </div>
  );
}
