import type { ReactElement } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { formatCount } from "../format";
import { Loaded } from "../ui/Loaded";
import { Stat } from "../ui/Stat";

const POLL_MS = 2000;

const SYSTEM = graphql(`
  query System {
    system {
      mode
      queue
      cache
      pendingOrders
      oldestPendingSeconds
    }
  }
`);

export function SystemStats(): ReactElement {
  return (
    <Loaded load={useLoad(SYSTEM, {}, POLL_MS)}>
      {({ system: { mode, queue, cache, pendingOrders, oldestPendingSeconds } }) => (
        <section className="card stats" aria-label="System">
          <Stat label="Mode">{mode}</Stat>
          <Stat label="Queue">{queue}</Stat>
          <Stat label="Cache">{cache}</Stat>
          <Stat
            label="Backlog"
            note={oldestPendingSeconds ? `oldest ${oldestPendingSeconds.toFixed(1)} s` : undefined}
          >
            {formatCount(pendingOrders)}
          </Stat>
        </section>
      )}
    </Loaded>
  );
}
