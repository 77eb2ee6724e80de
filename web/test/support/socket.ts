import { after } from "node:test";
import { type Client, createClient } from "graphql-ws";
import WebSocket from "ws";
import type { Server } from "./server";

/** A graphql-ws client that lasts until the end of the calling test. */
export function openSocket(server: Server, token: string): Client {
  const socket = createClient({
    url: server.graphqlUrl.replace("http", "ws"),
    webSocketImpl: WebSocket,
    connectionParams: { Authorization: `Bearer ${token}` },
    retryAttempts: 0,
  });
  after(() => socket.dispose());
  return socket;
}
