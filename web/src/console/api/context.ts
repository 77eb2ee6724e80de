import { createContext, use } from "react";
import type { Api } from "./connect";

export const ApiContext = createContext<Api | undefined>(undefined);

/** Rises whenever all that was loaded may be out of date: after a change of one's own, a reconnect, or a sleep. */
export const Epoch = createContext(0);

/** When the data around a component was asked for. */
export interface Asked {
  /** By `performance.now`. */
  atMs: number;
  epoch: number;
}

export const AskedContext = createContext<Asked>({ atMs: 0, epoch: 0 });

/** Whether the list around a component is waiting for another of its pages. */
export const Turning = createContext(false);

/** Whether the WebSocket is up. */
export const Live = createContext(true);

export function useApi(): Api {
  return use(ApiContext)!;
}
