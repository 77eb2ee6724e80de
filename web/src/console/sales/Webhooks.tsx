import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { WebhooksFragment } from "../../generated/graphql";
import { useChange } from "../api/useChange";
import { formatCount, formatOldest } from "../format";
import { DialogButton } from "../forms/DialogButton";
import { t } from "../i18n";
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
        <Stat label={t("Webhooks waiting")} note={formatOldest(oldestWaitingSeconds)}>
          {formatCount(waiting)}
        </Stat>
        <Stat label={t("Webhooks failed")}>{formatCount(failed)}</Stat>
        <div>
          <DialogButton
            label={t("Send again")}
            hidden={failed === 0}
            title={t("Send the failed webhooks again?")}
            action={t("Send them")}
            onSubmit={() => change(RESEND_WEBHOOKS, { since: ALL_THAT_ARE_KEPT })}
          >
            <p>{t("They keep their ids, so your endpoint can tell a repeat.")}</p>
          </DialogButton>
        </div>
      </div>
      {lastError && <small className="muted">{t("Last webhook error: {lastError}", { lastError })}</small>}
    </>
  );
}
