import type { ReactElement, ReactNode } from "react";
import { ClockOffset, offsetOf } from "../api/clock";
import { useLoad } from "../api/useLoad";
import { Loaded } from "../ui/Loaded";
import { RightsContext, rightsOf } from "./rights";
import { VIEWER } from "./viewer";

const POLL_MS = 60_000;

/** Gives its children the token's rights and the server's clock. */
export function Identified({ children }: { children: ReactNode }): ReactElement {
  const load = useLoad(VIEWER, {}, POLL_MS);
  return (
    <Loaded load={load}>
      {({ viewer, serverTime }, { asked, answeredAtMs }) => (
        <RightsContext value={rightsOf(viewer!)}>
          <ClockOffset value={offsetOf(serverTime, asked.atMs, answeredAtMs)}>{children}</ClockOffset>
        </RightsContext>
      )}
    </Loaded>
  );
}
