import { createGraphiQLFetcher } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createRoot } from "react-dom/client";
import { GRAPHQL_URL, loadSession, SOCKET_URL } from "../server";
import { storage } from "./storage";
import { tour } from "./tour";
import "graphiql/style.css";
import "./playground.css";

const fetcher = createGraphiQLFetcher({
  url: GRAPHQL_URL,
  subscriptionUrl: SOCKET_URL,
  enableIncrementalDelivery: false,
});
const tabs = tour(await loadSession());

createRoot(document.getElementById("root")!).render(
  <GraphiQL fetcher={fetcher} storage={storage} defaultTabs={tabs} defaultEditorToolsVisibility="variables">
    <GraphiQL.Logo>
      <a className="graphiql-logo-link" href="/console">
        Console
      </a>
    </GraphiQL.Logo>
  </GraphiQL>,
);
