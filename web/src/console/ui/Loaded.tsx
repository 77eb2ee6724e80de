import type { ReactElement, ReactNode } from "react";
import { describeError } from "../api/errors";
import type { Load } from "../api/useLoad";
import { Notice } from "./Notice";

interface Props<Data> {
  load: Load<Data>;
  children: (data: Data) => ReactNode;
}

/** The loading and error states of a query, around its data. */
export function Loaded<Data>({ load: { data, error, reload }, children }: Props<Data>): ReactElement {
  return (
    <>
      {error && (
        <Notice tone="bad">
          {describeError(error)} <button onClick={reload}>Try again</button>
        </Notice>
      )}
      {data ? children(data) : !error && <div className="loading" role="status" aria-label="Loading" />}
    </>
  );
}
