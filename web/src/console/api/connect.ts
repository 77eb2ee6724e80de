import { CloseCode, createClient, type Client as Socket } from "graphql-ws";
import {
  type AnyVariables,
  Client,
  fetchExchange,
  type OperationResult,
  subscriptionExchange,
  type TypedDocumentNode,
} from "urql";
import { GRAPHQL_URL, SOCKET_URL } from "../../server";
import { backoffMs, sleep, withRetries } from "./retry";

const REQUEST_TIMEOUT_MS = 10_000;
const PING_INTERVAL_MS = 10_000;

export interface Listener {
  /** The WebSocket came up, or went down and is being reopened. */
  onLive: (live: boolean) => void;
  /** The server does not take the token, or no longer. */
  onRefused: () => void;
  /** What the page has loaded may be out of date. */
  onStale: () => void;
}

export interface Api {
  /** It has no cache: nearly all that the console shows changes by the second. */
  client: Client;
  /** Sends a mutation, again if its answer is lost, and then has the page load everything anew. */
  send: <Data, Variables extends AnyVariables>(
    mutation: TypedDocumentNode<Data, Variables>,
    variables: Variables,
    onRetry?: () => void,
  ) => Promise<OperationResult<Data>>;
  /** A request with the token, for what is not GraphQL. */
  get: (url: string) => Promise<Response>;
  refresh: () => void;
  /** Opens the socket. What it returns closes that, and ends every request and retry under the token. */
  open: () => () => void;
}

export function connect(token: string, listener: Listener): Api {
  const headers = { Authorization: `Bearer ${token}` };
  const closing = new AbortController();
  let opened: Socket | undefined;
  const socket = (): Socket => (opened ??= openSocket(headers, listener, closing.signal));

  async function request(url: RequestInfo | URL, init: RequestInit, ...signals: AbortSignal[]): Promise<Response> {
    const signal = AbortSignal.any([closing.signal, ...signals, ...(init.signal ? [init.signal] : [])]);
    const response = await fetch(url, { ...init, signal });
    if (response.status === 401) listener.onRefused();
    return response;
  }

  const client = new Client({
    url: GRAPHQL_URL,
    preferGetMethod: false,
    fetchOptions: { headers },
    fetch: (url, init = {}) => request(url, init, AbortSignal.timeout(REQUEST_TIMEOUT_MS)),
    exchanges: [
      fetchExchange,
      subscriptionExchange({
        forwardSubscription: (request) => ({
          subscribe: (sink) => ({ unsubscribe: socket().subscribe({ ...request, query: request.query ?? "" }, sink) }),
        }),
      }),
    ],
  });

  return {
    client,
    send: (mutation, variables, onRetry) =>
      withRetries(() => client.mutation(mutation, variables).toPromise(), closing.signal, onRetry).finally(
        listener.onStale,
      ),
    get: (url) => request(url, { headers }),
    refresh: listener.onStale,
    open: () => {
      socket();
      return () => {
        closing.abort();
        // Disposing rejects when the socket never opened, which no longer matters.
        Promise.resolve(socket().dispose()).catch(() => undefined);
      };
    },
  };
}

function openSocket(connectionParams: Record<string, string>, listener: Listener, closing: AbortSignal): Socket {
  let pongDeadline: number | undefined;
  const socket = createClient({
    url: SOCKET_URL,
    connectionParams,
    lazy: false,
    onNonLazyError: () => closing.aborted || listener.onLive(false),
    retryAttempts: Infinity,
    shouldRetry: () => !closing.aborted,
    retryWait: (retries) => sleep(backoffMs(retries)),
    keepAlive: PING_INTERVAL_MS,
    on: {
      connected: (_socket, _payload, wasRetry) => {
        listener.onLive(true);
        if (wasRetry) listener.onStale();
      },
      closed: (event) => {
        clearTimeout(pongDeadline);
        if (closing.aborted) return;
        if ((event as { code: CloseCode }).code === CloseCode.Forbidden) listener.onRefused();
        else listener.onLive(false);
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
