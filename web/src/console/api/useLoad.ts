import { use, useEffect, useState } from "react";
import type { AnyVariables, CombinedError, TypedDocumentNode } from "urql";
import { type Asked, Epoch, useApi } from "./context";
import { retryDelayMs } from "./retry";

const POLL_MS = 5000;

export interface Load<Data> {
  /** The last good answer for this list, kept through a failed refresh. */
  answer?: { data: Data; asked: Asked; answeredAtMs: number };
  /** It stands until an answer comes, so that a notice does not blink with each attempt. */
  error?: CombinedError;
  /** `answer` is still that of the same list's last page. */
  isTurning?: boolean;
}

/** The variables without their cursors, whose names end in "after". */
function listOf(subject: string | null | undefined): string {
  return JSON.stringify(JSON.parse(subject ?? "null"), (name, value: unknown) =>
    /after$/i.test(name) ? undefined : value,
  );
}

/** A query that stays true: it asks again every `pollMs`, after a failure, and in each epoch. Null asks nothing. */
export function useLoad<Data, Variables extends AnyVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables> | null,
  pollMs = POLL_MS,
): Load<Data> {
  const { client } = useApi();
  const epoch = use(Epoch);
  const subject = variables && JSON.stringify(variables);
  const [load, setLoad] = useState<Load<Data> & { subject?: string; answered?: string }>({});

  useEffect(() => {
    if (!subject) return;
    let timer: number | undefined;
    let request: { unsubscribe: () => void } | undefined;

    const ask = (failures: number): void => {
      const asked = { atMs: performance.now(), epoch };
      request?.unsubscribe();
      request = client.query(query, JSON.parse(subject) as Variables).subscribe(({ data, error }) => {
        const answer = data && !error ? { data, asked, answeredAtMs: performance.now() } : undefined;
        setLoad((old) => ({ ...old, subject, error, ...(answer && { answer, answered: subject }) }));
        clearTimeout(timer);
        // A hidden page rests. Showing it begins an epoch.
        const again = (): unknown => document.hidden || ask(error ? failures + 1 : 0);
        timer = window.setTimeout(again, retryDelayMs(error, failures) ?? pollMs);
      });
    };

    ask(0);
    return () => {
      clearTimeout(timer);
      request?.unsubscribe();
    };
  }, [client, query, subject, pollMs, epoch]);

  const error = load.subject === subject ? load.error : undefined;
  if (listOf(load.answered) !== listOf(subject)) return { error };
  return { error, answer: load.answer, isTurning: load.answered !== subject };
}
