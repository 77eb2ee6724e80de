import type { ReactElement } from "react";
import { graphql } from "../../generated";
import { useLoad } from "../api/useLoad";
import { formatCount, formatOldest } from "../format";
import { t } from "../i18n";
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
        <section className="card system" aria-label={t("System")}>
          <div className="stats">
            <Stat label={t("Mode")}>{mode}</Stat>
            <Stat label={t("Queue")}>{queue}</Stat>
            <Stat label={t("Cache")}>{cache}</Stat>
            <Stat label={t("Backlog")} note={formatOldest(oldestPendingSeconds)}>
              {formatCount(pendingOrders)}
            </Stat>
          </div>
          {webhooks ? (
            <Webhooks health={webhooks} />
          ) : (
            <small className="muted">{t("No worker is sending webhooks.")}</small>
          )}
        </section>
      )}
    </Loaded>
  );
}
