import { createRoot } from "react-dom/client";
import { loadSession } from "../server";
import { App } from "./App";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/views.css";

createRoot(document.getElementById("root")!).render(<App session={await loadSession()} />);
