import { CloseCode, createClient, type Client as Socket } from "graphql-ws";
import { Client, fetchExchange, subscriptionExchange } from "urql";
import { GRAPHQL_URL, SOCKET_URL } from "../../server";
import { backoffMs, sleep } from "./retry";

const REQUEST_TIMEOUT_MS = 10_000;
const PING_INTERVAL_MS = 10_000;

export interface Listener {
  /** The WebSocket came up, or went down and is being reopened. */
  onLive: (live: boolean) => void;
  /** The token is wrong or has expired. */
  onRefused: () => void;
}

export interface Connection {
  client: Client;
  close: () => void;
}

/** A client without a cache: nearly all that it shows changes by the second. */
export function connect(token: string, listener: Listener): Connection {
  const headers = { Authorization: `Bearer ${token}` };
  const socket = openSocket(headers, listener);
  const client = new Client({
    url: GRAPHQL_URL,
    preferGetMethod: false,
    fetchOptions: { headers },
    fetch: async (url, init) => {
      const timeout = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      const signal = init?.signal ? AbortSignal.any([init.signal, timeout]) : timeout;
      const response = await fetch(url, { ...init, signal });
      if (response.status === 401) listener.onRefused();
      return response;
    },
    exchanges: [
      fetchExchange,
      subscriptionExchange({
        forwardSubscription: (request) => ({
          subscribe: (sink) => ({ unsubscribe: socket.subscribe({ ...request, query: request.query ?? "" }, sink) }),
        }),
      }),
    ],
  });
  // Disposing rejects when the socket never opened, which no longer matters.
  return { client, close: () => void Promise.resolve(socket.dispose()).catch(() => undefined) };
}

function openSocket(connectionParams: Record<string, string>, { onLive, onRefused }: Listener): Socket {
  let pongDeadline: number | undefined;
  const socket = createClient({
    url: SOCKET_URL,
    connectionParams,
    lazy: false,
    onNonLazyError: () => onLive(false),
    retryAttempts: Infinity,
    shouldRetry: () => true,
    retryWait: (retries) => sleep(backoffMs(retries)),
    keepAlive: PING_INTERVAL_MS,
    on: {
      connected: () => onLive(true),
      closed: (event) => {
        clearTimeout(pongDeadline);
        if ((event as { code: CloseCode }).code === CloseCode.Forbidden) onRefused();
        else onLive(false);
      },
      // A phone that changes networks leaves a socket that looks open and says nothing.
      ping: (received) => {
        if (!received) pongDeadline = window.setTimeout(() => socket.terminate(), REQUEST_TIMEOUT_MS);
      },
      pong: (received) => {
        if (received) clearTimeout(pongDeadline);
      },
    },
  });
  return socket;
}
