import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { WebhooksFragment } from "../../generated/graphql";
import { useChange } from "../api/useChange";
import { formatCount, formatDuration } from "../format";
import { DialogButton } from "../forms/DialogButton";
import { Stat } from "../ui/Stat";

const ALL_THAT_ARE_KEPT = new Date(0).toISOString();

graphql(`
  fragment Webhooks on Webhooks {
    waiting
    oldestWaitingSeconds
    failed
    lastError
  }
`);

const RESEND_WEBHOOKS = graphql(`
  mutation ResendWebhooks($since: DateTime!) {
    payload: resendWebhooks(since: $since) {
      userErrors {
        ...Problem
      }
    }
  }
`);

export function Webhooks({ health }: { health: WebhooksFragment }): ReactElement {
  const change = useChange();
  const { waiting, oldestWaitingSeconds, failed, lastError } = health;
  return (
    <>
      <div className="stats">
        <Stat
          label="Webhooks waiting"
          note={oldestWaitingSeconds ? `oldest ${formatDuration(oldestWaitingSeconds * 1000)}` : undefined}
        >
          {formatCount(waiting)}
        </Stat>
        <Stat label="Webhooks failed">{formatCount(failed)}</Stat>
        <div>
          <DialogButton
            label="Send again"
            hidden={failed === 0}
            title="Send the failed webhooks again?"
            action="Send them"
            onSubmit={() => change(RESEND_WEBHOOKS, { since: ALL_THAT_ARE_KEPT })}
          >
            <p>They keep their ids, so your endpoint can tell a repeat.</p>
          </DialogButton>
        </div>
      </div>
      {lastError && <small className="muted">Last webhook error: {lastError}</small>}
    </>
  );
}
