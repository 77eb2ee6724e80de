import type { ReactElement } from "react";
import { useNow } from "../api/clock";
import { formatCountdown } from "../format";

export function Countdown({ label, to }: { label: string; to: string }): ReactElement {
  return (
    <span role="timer">
      {label} <strong>{formatCountdown(Date.parse(to) - useNow())}</strong>
    </span>
  );
}
