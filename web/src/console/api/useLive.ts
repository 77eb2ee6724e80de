import { use, useEffect, useEffectEvent, useState } from "react";
import type { AnyVariables, TypedDocumentNode } from "urql";
import { AskedContext, useApi } from "./context";
import { errorCode } from "./errors";
import { backoffMs, retryDelayMs } from "./retry";

/** How old a query's answer can be, with room to spare. */
const CACHED_MS = 500;

/**
 * A subscription's last event, unless the data around it was loaded later: a socket can be dead and look open.
 * It starts again after a failure, and its first event is the present state, so nothing is missed. Null follows nothing.
 */
export function useLive<Data, Variables extends AnyVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables> | null,
): Data | undefined {
  return useLiveEach(query, variables, () => "")("");
}

/** The same for a subscription about several subjects. It gives the last event of the one that `keyOf` names so. */
export function useLiveEach<Data, Variables extends AnyVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables> | null,
  keyOf: (data: Data) => string,
): (key: string) => Data | undefined {
  const { client, refresh } = useApi();
  const asked = use(AskedContext);
  const subject = variables && JSON.stringify(variables);
  const [heard, hear] = useState<Record<string, { subject: string; data: Data; atMs: number }>>({});
  const keyFor = useEffectEvent(keyOf);

  useEffect(() => {
    if (!subject) return;
    let timer: number | undefined;
    let subscription: { unsubscribe: () => void } | undefined;
    let failures = 0;

    const follow = (): void => {
      subscription?.unsubscribe();
      subscription = client.subscription(query, JSON.parse(subject) as Variables).subscribe(({ data, error }) => {
        const news = data && !error && { [keyFor(data)]: { subject, data, atMs: performance.now() } };
        hear((old) => (news ? { ...old, ...news } : {}));
        if (!error) return void (failures = 0);
        // It was unlisted, deleted or lost, which the rest of the page must learn too.
        if (errorCode(error) === "NOT_FOUND" && failures === 0) refresh();
        clearTimeout(timer);
        timer = window.setTimeout(follow, retryDelayMs(error, failures) ?? backoffMs(failures));
        failures++;
      });
    };

    follow();
    return () => {
      clearTimeout(timer);
      subscription?.unsubscribe();
    };
  }, [client, refresh, query, subject]);

  return (key) =>
    heard[key]?.subject === subject && heard[key].atMs + CACHED_MS > asked.atMs ? heard[key].data : undefined;
}
