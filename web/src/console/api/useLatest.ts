import type { AnyVariables, TypedDocumentNode } from "urql";
import { useApi } from "./context";
import { describeError } from "./errors";
import type { Problem } from "./problems";

type WithLatest<Data> = (save: (latest: Data) => Promise<Problem[]>) => Promise<Problem[]>;

/** Reads something anew just before it is saved, since somebody else may be editing it too. */
export function useLatest<Data, Variables extends AnyVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
): WithLatest<Data> {
  const { client } = useApi();
  return async (save) => {
    const { data, error } = await client.query(query, variables);
    return error ? [{ words: () => describeError(error) }] : save(data!);
  };
}
