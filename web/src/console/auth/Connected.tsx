import { type ReactElement, type ReactNode, useEffect, useState } from "react";
import { Provider } from "urql";
import { connect } from "../api/connect";
import { Notice } from "../ui/Notice";

interface Props {
  token: string;
  onRefused: () => void;
  children: ReactNode;
}

/** Holds one token's connection for as long as it is on the page. */
export function Connected({ token, onRefused, children }: Props): ReactElement {
  const [live, setLive] = useState(true);
  const [connection] = useState(() => connect(token, { onLive: setLive, onRefused }));
  useEffect(() => connection.close, [connection]);
  return (
    <Provider value={connection.client}>
      {!live && <Notice tone="wait">Reconnecting… What you see may be out of date.</Notice>}
      {children}
    </Provider>
  );
}
