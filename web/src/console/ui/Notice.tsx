import type { ReactElement, ReactNode } from "react";

export type Tone = "good" | "wait" | "bad" | "plain";

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactElement {
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}
