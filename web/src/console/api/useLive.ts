import { useEffect } from "react";
import { type AnyVariables, type CombinedError, type TypedDocumentNode, useSubscription } from "urql";
import { retryDelayMs } from "./retry";

/** A subscription that starts again after a passing failure. Its first event is the current state, so none is missed. */
export function useLive<Data, Variables extends AnyVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: Variables,
): { data?: Data; error?: CombinedError } {
  const [{ data, error }, subscribe] = useSubscription<Data>({ query, variables });

  useEffect(() => {
    const delayMs = retryDelayMs(error, 2);
    if (delayMs === undefined) return;
    const timer = setTimeout(() => subscribe(), delayMs);
    return () => clearTimeout(timer);
  }, [error, subscribe]);

  return { data, error };
}
