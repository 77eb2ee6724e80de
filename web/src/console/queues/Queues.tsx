import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { QueuesQuery } from "../../generated/graphql";
import { useLoad } from "../api/useLoad";
import { formatCount, formatOldest, formatSecond } from "../format";
import { type Message, t } from "../i18n";
import { Empty } from "../ui/Empty";
import { Heading } from "../ui/Heading";
import { Loaded } from "../ui/Loaded";
import { useTabState } from "../ui/memory";
import { Notice } from "../ui/Notice";
import { Table } from "../ui/Table";
import { extend, isWorker, NO_HISTORY, type QueueEvent } from "./history";
import { Station } from "./Station";

const POLL_MS = 500;

const QUEUES = graphql(`
  query Queues {
    serverTime
    system {
      mode
      queue
      partitions {
        number
        pendingOrders
        oldestPendingSeconds
        waitingMessages
        heldMessages
      }
      processes {
        name
        role
        queue
        startedAt
        heldMessages
        messagesTakenOver
        ordersWritten
        ordersRescued
      }
    }
  }
`);

const LESSONS: Record<string, Message> = {
  "stream-group": "Redis notes which worker holds each message. After 2 s another worker claims it.",
  stream: "One worker reads each partition. If it dies, the next goes on from the stored position.",
  list: "A worker moves messages to a list of its own. After 2 s another worker puts them back.",
  pubsub: "Redis keeps no message. What a dead worker held is lost, until the sweeper rescues it, within 3 s.",
  memory: "Messages never leave their process. What a dead one held is lost, until a sweeper rescues it, within 3 s.",
};

function describe({ kind, process, count }: QueueEvent): string {
  switch (kind) {
    case "started":
      return t("{process} has started.", { process });
    case "gone":
      // Its last heartbeat is too old to tell what it held when it died.
      return t("{process} has gone.", { process });
    case "claimed":
      return t("{process} has claimed {count, plural, one {# message} other {# messages}} that another worker held.", {
        process,
        count,
      });
    case "rescued":
      return t("The sweeper of {process} has rescued {count, plural, one {# order} other {# orders}}.", {
        process,
        count,
      });
  }
}

export function Queues(): ReactElement {
  const load = useLoad(QUEUES, {}, POLL_MS);
  return (
    <>
      <Heading title={t("Queues")} detail={t("An order’s way from the buyer’s press to MySQL.")} />
      <Loaded load={load}>{(data) => <Flow {...data} />}</Loaded>
    </>
  );
}

function Flow({ serverTime, system }: QueuesQuery): ReactElement {
  const [history, setHistory] = useTabState("queues", NO_HISTORY);
  const { samples, events } = history;
  const nowMs = Date.parse(serverTime);
  if (samples.at(-1)?.atMs !== nowMs) setHistory(extend(history, system, nowMs));

  const { mode, queue, partitions, processes } = system;
  const oldest = Math.max(...partitions.map((it) => it.oldestPendingSeconds ?? 0));
  const busy = partitions.filter((it) => it.pendingOrders || it.waitingMessages || it.heldMessages);
  return (
    <>
      <Notice tone="plain">
        {mode === "queued"
          ? `${queue}: ${LESSONS[queue] ? t(LESSONS[queue]) : ""}`
          : t("In mode {mode} no order goes through a queue.", { mode })}
      </Notice>
      {!processes.some(isWorker) && <Notice tone="bad">{t("No worker is running.")}</Notice>}
      <ol className="flow">
        <Station
          title={t("Gate")}
          label={t("Pending orders")}
          note={formatOldest(oldest)}
          samples={samples}
          measure="pending"
        />
        <Station title={t("Queue")} label={t("Waiting messages")} samples={samples} measure="waiting" />
        <Station title={t("Workers")} label={t("Held messages")} samples={samples} measure="held" />
        <Station title="MySQL" label={t("Orders a second")} samples={samples} measure="written" />
      </ol>
      <section className="card" aria-label={t("Processes")}>
        <h2>{t("Processes")}</h2>
        <Table
          isFigures
          headings={[t("Process"), t("Held"), t("Written"), t("Rescued")]}
          rows={processes.map((it) => ({ ...it, id: it.name }))}
        >
          {(it) => (
            <>
              <td>
                <code>{it.name}</code>
                <small>{[it.role, it.queue, formatSecond(it.startedAt)].join(" · ")}</small>
              </td>
              <td>{formatCount(it.heldMessages)}</td>
              <td>{formatCount(it.ordersWritten)}</td>
              <td>{formatCount(it.ordersRescued)}</td>
            </>
          )}
        </Table>
      </section>
      <div className="columns">
        <section className="card" aria-label={t("Events")}>
          <h2>{t("Events")}</h2>
          {events.length === 0 && (
            <Empty title={t("Nothing yet")}>{t("Kill a worker during a rush, and watch.")}</Empty>
          )}
          {events.map((event) => (
            <p key={`${event.atMs} ${event.kind} ${event.process}`}>
              <small className="muted">{formatSecond(event.atMs)}</small>
              {describe(event)}
            </p>
          ))}
        </section>
        <section className="card" aria-label={t("Partitions")}>
          <h2>{t("Partitions")}</h2>
          {busy.length === 0 ? (
            <Empty title={t("All are empty")} />
          ) : (
            <Table
              isFigures
              headings={[t("Partition"), t("Pending"), t("Waiting"), t("Held")]}
              rows={busy.map((it) => ({ ...it, id: String(it.number) }))}
            >
              {(it) => (
                <>
                  <td>{it.number}</td>
                  <td>{formatCount(it.pendingOrders)}</td>
                  <td>{formatCount(it.waitingMessages)}</td>
                  <td>{formatCount(it.heldMessages)}</td>
                </>
              )}
            </Table>
          )}
        </section>
      </div>
    </>
  );
}
