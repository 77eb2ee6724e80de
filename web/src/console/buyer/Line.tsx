import { type ReactElement, use, useEffect, useState } from "react";
import { graphql } from "../../generated";
import type { MyEntryFragment, SaleFragment } from "../../generated/graphql";
import { AskedContext, useApi } from "../api/context";
import { type Problem, problemsOf } from "../api/problems";
import { useChange } from "../api/useChange";
import { useLive } from "../api/useLive";
import { useRefreshWhile } from "../api/useRefresh";
import { DialogButton } from "../forms/DialogButton";
import { t } from "../i18n";
import { Notice } from "../ui/Notice";
import { useAction } from "../ui/useAction";
import { refusalsOf, wordEntry } from "./wording";

graphql(`
  fragment MyEntry on Entry {
    id
    status
    ticket
    ahead
    order {
      status
    }
  }
`);

const JOIN_LINE = graphql(`
  mutation JoinLine($voucherId: ID!) {
    joinLine(voucherId: $voucherId) {
      outcome
    }
  }
`);

const LEAVE_LINE = graphql(`
  mutation LeaveLine($voucherId: ID!) {
    payload: leaveLine(voucherId: $voucherId) {
      userErrors {
        ...Problem
      }
    }
  }
`);

const ENTRY_UPDATED = graphql(`
  subscription EntryUpdated($voucherId: ID!) {
    entryUpdated(voucherId: $voucherId) {
      status
    }
  }
`);

interface Props {
  sale: SaleFragment;
  entry?: MyEntryFragment | null;
  canJoin?: boolean;
}

/** The buyer's place in a draw or on a waiting list, and the ways in and out. */
export function Line({ sale, entry, canJoin }: Props): ReactElement {
  const [{ send, refresh }, change] = [useApi(), useChange()];
  const { busy, refusal, run } = useAction(
    [sale.state, sale.waitingList, sale.audience?.role, sale.audience?.until, canJoin, entry?.status].join(),
  );
  const [voucherId, isWaiting, isDrawing] = [sale.id, entry?.status === "WAITING", !!sale.draw && !sale.draw.seed];

  // A win comes with an order, and a draw with a ticket. The page's own query has both.
  const heard = useLive(ENTRY_UPDATED, isWaiting ? { voucherId } : null)?.entryUpdated.status;
  const hasNews = isWaiting && !!heard && heard !== "WAITING";
  useEffect(() => void (hasNews && refresh()), [hasNews, refresh]);
  const lacksTicket = !!entry && !!sale.draw?.seed && !entry.ticket;
  useEffect(() => void (lacksTicket && refresh()), [lacksTicket, refresh]);

  // No subscription tells of a new place. It can have moved only if the line's length has changed since the last load.
  const { atMs } = use(AskedContext);
  const [loaded, setLoaded] = useState({ atMs, waiting: sale.waiting });
  if (loaded.atMs !== atMs) setLoaded({ atMs, waiting: sale.waiting });
  useRefreshWhile(isWaiting && !isDrawing && entry?.ahead !== 0 && loaded.waiting !== sale.waiting);

  async function join(): Promise<Problem[]> {
    const { data, error } = await send(JOIN_LINE, { voucherId });
    return data ? refusalsOf(data.joinLine.outcome) : problemsOf(error);
  }

  const wording = entry && wordEntry(entry, sale);
  return (
    <>
      {wording && (
        <Notice tone={wording.tone}>
          <div>
            <strong>{wording.title}</strong>
            <p>{wording.detail}</p>
          </div>
        </Notice>
      )}
      {refusal && <Notice tone="wait">{refusal}</Notice>}
      {canJoin && !isWaiting && (
        <button className="primary buy" aria-disabled={busy} onClick={() => run(join)}>
          {isDrawing ? t("Enter the draw") : t("Join the waiting list")}
        </button>
      )}
      <DialogButton
        label={t("Leave the line")}
        hidden={!isWaiting}
        title={t("Give up your place?")}
        action={t("Leave")}
        onSubmit={() => change(LEAVE_LINE, { voucherId })}
      >
        <p>{isDrawing ? t("You can enter again until the draw.") : t("If you join again, you will be at the back.")}</p>
      </DialogButton>
    </>
  );
}
