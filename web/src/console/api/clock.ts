import { createContext, use, useEffect, useState } from "react";

const TICK_MS = 250;

/** The server's time less `performance.now`. The device's own clock may be far off. */
export const ClockOffset = createContext(0);

export function offsetOf(serverTime: string, askedAtMs: number, answeredAtMs: number): number {
  // The server read its clock about halfway through the round trip.
  return Date.parse(serverTime) - (askedAtMs + answeredAtMs) / 2;
}

/** Reads the server's time in ms. */
export function useClock(): () => number {
  const offsetMs = use(ClockOffset);
  return () => performance.now() + offsetMs;
}

/** The server's time in ms, ticking. */
export function useNow(): number {
  const [ownMs, setOwnMs] = useState(() => performance.now());
  useEffect(() => {
    const timer = setInterval(() => setOwnMs(performance.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  return ownMs + use(ClockOffset);
}
