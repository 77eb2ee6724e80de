import { useEffect, useState } from "react";
import { type AnyVariables, type CombinedError, type TypedDocumentNode, useQuery } from "urql";
import { retryDelayMs } from "./retry";

export interface Load<Data> {
  /** The last good answer, kept through a failed refresh. */
  data?: Data;
  error?: CombinedError;
  reload: () => void;
}

/** A query that asks again after a passing failure, and every `pollMs` if that is given. */
export function useLoad<Data, Variables extends AnyVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: Variables,
  pollMs?: number,
): Load<Data> {
  const [{ data, error, fetching }, execute] = useQuery<Data>({ query, variables });
  const [kept, keep] = useState<Data>();
  if (data && !error && data !== kept) keep(data);

  useEffect(() => {
    const delayMs = error ? retryDelayMs(error, 2) : pollMs;
    if (fetching || delayMs === undefined) return;
    const timer = setTimeout(() => execute(), delayMs);
    return () => clearTimeout(timer);
  }, [data, error, fetching, pollMs, execute]);

  return { data: kept, error, reload: () => execute() };
}
