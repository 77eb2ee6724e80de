import type { QueuesQuery } from "../../generated/graphql";

export const HISTORY_MS = 60_000;
const MOST_EVENTS = 12;

type System = QueuesQuery["system"];
export type Process = System["processes"][number];

export interface Sample {
  atMs: number;
  pending: number;
  /** Null for a queue that keeps no messages in Redis. */
  waiting: number | null;
  held: number;
  /** Orders a second since the sample before. */
  written: number;
}

export interface QueueEvent {
  atMs: number;
  kind: "started" | "gone" | "claimed" | "rescued";
  process: string;
  /** The messages that were claimed, or the orders that were rescued. */
  count: number;
}

/** What the page has seen. The server keeps no history. */
export interface History {
  samples: Sample[];
  /** Newest first. */
  events: QueueEvent[];
  processes: Process[];
}

export const NO_HISTORY: History = { samples: [], events: [], processes: [] };

function sum<Item>(items: Item[], value: (item: Item) => number | null | undefined): number {
  return items.reduce((total, item) => total + (value(item) ?? 0), 0);
}

export function isWorker({ role }: Process): boolean {
  return role !== "api";
}

export function extend(history: History, { partitions, processes }: System, atMs: number): History {
  const last = history.samples.at(-1);
  const before = (name: string): Process | undefined => history.processes.find((it) => it.name === name);
  const growth = (it: Process, count: "ordersWritten" | "ordersRescued" | "messagesTakenOver"): number =>
    it[count] - (before(it.name)?.[count] ?? (last && Date.parse(it.startedAt) > last.atMs - 5000 ? 0 : it[count]));
  const isKept = partitions.some(({ heldMessages }) => typeof heldMessages === "number");
  const held = sum<{ heldMessages?: number | null }>(isKept ? partitions : processes, (it) => it.heldMessages);
  const sample = {
    atMs,
    pending: sum(partitions, (it) => it.pendingOrders),
    waiting: isKept ? sum(partitions, (it) => it.waitingMessages) : null,
    held,
    written: last ? (sum(processes, (it) => growth(it, "ordersWritten")) * 1000) / Math.max(250, atMs - last.atMs) : 0,
  };

  const gone = history.processes.filter(({ name }) => !processes.some((it) => it.name === name));
  const event = (kind: QueueEvent["kind"], { name }: Process, count: number): QueueEvent => ({
    atMs,
    kind,
    process: name,
    count,
  });
  const news = [
    ...processes.filter(({ name }) => last && !before(name)).map((it) => event("started", it, 0)),
    ...gone.map((it) => event("gone", it, 0)),
    ...processes.map((it) => event("claimed", it, growth(it, "messagesTakenOver"))).filter(({ count }) => count > 0),
    ...processes.map((it) => event("rescued", it, growth(it, "ordersRescued"))).filter(({ count }) => count > 0),
  ];
  return {
    samples: [...history.samples.filter((it) => it.atMs > atMs - HISTORY_MS), sample],
    events: news.reduce(add, history.events).slice(0, MOST_EVENTS),
    processes,
  };
}

/** A claim or a rescue that goes on is one event. */
function add(events: QueueEvent[], next: QueueEvent): QueueEvent[] {
  const [latest, ...earlier] = events;
  const goesOn = next.count > 0 && latest?.kind === next.kind && latest.process === next.process;
  return goesOn ? [{ ...next, count: latest.count + next.count }, ...earlier] : [next, ...events];
}
