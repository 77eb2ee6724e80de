import type { ReactElement } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { formatCount, formatDuration } from "../format";
import { Loaded } from "../ui/Loaded";
import { Stat } from "../ui/Stat";
import { Webhooks } from "./Webhooks";

const POLL_MS = 2000;

const SYSTEM = graphql(`
  query System {
    system {
      mode
      queue
      cache
      pendingOrders
      oldestPendingSeconds
      webhooks {
        ...Webhooks
      }
    }
  }
`);

export function SystemStats(): ReactElement {
  return (
    <Loaded load={useLoad(SYSTEM, {}, POLL_MS)}>
      {({ system: { mode, queue, cache, pendingOrders, oldestPendingSeconds, webhooks } }) => (
        <section className="card system" aria-label="System">
          <div className="stats">
            <Stat label="Mode">{mode}</Stat>
            <Stat label="Queue">{queue}</Stat>
            <Stat label="Cache">{cache}</Stat>
            <Stat
              label="Backlog"
              note={oldestPendingSeconds ? `oldest ${formatDuration(oldestPendingSeconds * 1000)}` : undefined}
            >
              {formatCount(pendingOrders)}
            </Stat>
          </div>
          {webhooks ? <Webhooks health={webhooks} /> : <small className="muted">No worker is sending webhooks.</small>}
        </section>
      )}
    </Loaded>
  );
}
