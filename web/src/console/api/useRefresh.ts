import { useEffect } from "react";
import { useApi } from "./context";

const REFRESH_MS = 3000;

/** Has the page load anew every few seconds, for as long as it shows something that no subscription keeps true. */
export function useRefreshWhile(isBehind: boolean): void {
  const { refresh } = useApi();
  useEffect(() => {
    if (!isBehind) return;
    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
    return () => clearInterval(timer);
  }, [isBehind, refresh]);
}
