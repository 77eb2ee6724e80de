import type { ReactElement, ReactNode } from "react";
import { t } from "../i18n";

export type Tone = "good" | "wait" | "bad" | "plain";

export interface Wording {
  tone: Tone;
  title: string;
  detail: string;
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactElement {
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

/** A bar at the edge of the screen, where it moves nothing. */
export function Outage({ children }: { children: string }): ReactElement {
  return (
    <div className="notice wait outage" role="alert">
      {t("{cause} What you see may be out of date.", { cause: children })}
    </div>
  );
}
