import { createRoot } from "react-dom/client";
import { HashRouter } from "react-router";
import { loadSession } from "../server";
import { App } from "./App";
import { guardPresses } from "./ui/presses";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/views.css";

guardPresses();
createRoot(document.getElementById("root")!).render(
  // A transition would leave the old list, and its buttons, under the new address.
  <HashRouter useTransitions={false}>
    <App session={await loadSession()} />
  </HashRouter>,
);
