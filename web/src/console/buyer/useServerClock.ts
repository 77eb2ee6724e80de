import { useEffect, useState } from "react";
import { useClient } from "urql";
import { graphql } from "../../generated";
import { withRetries } from "../api/retry";

const TICK_MS = 250;

const SERVER_TIME = graphql(`
  query ServerTime {
    serverTime
  }
`);

/** The server's time in ms, ticking, or undefined until it is known. The device's own clock may be far off. */
export function useServerClock(): number | undefined {
  const client = useClient();
  const [nowMs, setNowMs] = useState<number>();

  useEffect(() => {
    let offsetMs: number | undefined;

    async function synchronise(): Promise<void> {
      await withRetries(async () => {
        const sentMs = performance.now();
        const result = await client.query(SERVER_TIME, {});
        // The server read its clock about halfway through the round trip.
        if (result.data) offsetMs = Date.parse(result.data.serverTime) - (sentMs + performance.now()) / 2;
        return result;
      });
    }

    // `performance.now` stands still while a device sleeps.
    function onVisible(): void {
      if (!document.hidden) void synchronise();
    }

    void synchronise();
    document.addEventListener("visibilitychange", onVisible);
    const timer = setInterval(() => {
      if (offsetMs !== undefined) setNowMs(performance.now() + offsetMs);
    }, TICK_MS);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", onVisible);
    };
  }, [client]);

  return nowMs;
}
