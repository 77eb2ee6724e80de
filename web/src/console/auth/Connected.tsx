import { type ReactElement, type ReactNode, useEffect, useMemo, useReducer, useState } from "react";
import { connect } from "../api/connect";
import { ApiContext, Epoch, Live } from "../api/context";
import { t } from "../i18n";
import { Outage } from "../ui/Notice";

interface Props {
  token: string;
  onRefused: () => void;
  children: ReactNode;
}

/** Holds a token's connection. Its children keep their state when the token is replaced. */
export function Connected({ token, onRefused, children }: Props): ReactElement {
  const [live, onLive] = useState(true);
  const [epoch, onStale] = useReducer((count: number) => count + 1, 0);
  const api = useMemo(() => connect(token, { onLive, onRefused, onStale }), [token, onRefused]);

  useEffect(() => api.open(), [api]);
  useEffect(() => {
    const onShown = (): unknown => document.hidden || onStale();
    document.addEventListener("visibilitychange", onShown);
    return () => document.removeEventListener("visibilitychange", onShown);
  }, []);

  return (
    <ApiContext value={api}>
      {!live && <Outage>{t("Reconnecting…")}</Outage>}
      <Epoch value={epoch}>
        <Live value={live}>{children}</Live>
      </Epoch>
    </ApiContext>
  );
}
