import { createGraphiQLFetcher } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createRoot } from "react-dom/client";
import { GRAPHQL_URL, loadSession, SOCKET_URL } from "../server";
import { FollowTour } from "./FollowTour";
import { storage } from "./storage";
import { type Answer, type Made, note, tour, withTimes } from "./tour";
import "graphiql/style.css";
import "./playground.css";

const made: Made = {};
const fetcher = createGraphiQLFetcher({
  url: GRAPHQL_URL,
  subscriptionUrl: SOCKET_URL,
  enableIncrementalDelivery: false,
  fetch: async (url, init) => {
    const response = await fetch(url, { ...init, body: withTimes(init?.body as string) });
    note(made, (await response.clone().json()) as Answer);
    return response;
  },
});
const tabs = tour(await loadSession());

createRoot(document.getElementById("root")!).render(
  <GraphiQL fetcher={fetcher} storage={storage} defaultTabs={tabs} defaultEditorToolsVisibility="variables">
    <GraphiQL.Logo>
      <a className="graphiql-logo-link" href="/console">
        Console
      </a>
      <FollowTour made={made} />
    </GraphiQL.Logo>
  </GraphiQL>,
);
