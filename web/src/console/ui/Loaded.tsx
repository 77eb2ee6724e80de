import type { ReactElement, ReactNode } from "react";
import { Link, useLocation } from "react-router";
import { AskedContext } from "../api/context";
import { describeError, errorCode, isPassing } from "../api/errors";
import type { Load } from "../api/useLoad";
import { Notice, Outage } from "./Notice";

interface Props<Data> {
  load: Load<Data>;
  children: (data: Data, answer: NonNullable<Load<Data>["answer"]>) => ReactNode;
}

/** The loading and error states of a query, around its data. */
export function Loaded<Data>({ load: { answer, error }, children }: Props<Data>): ReactElement {
  const { pathname, search } = useLocation();
  const passing = isPassing(error);
  // A refused token has a dialog of its own.
  const lasting = error && !passing && errorCode(error) !== "UNAUTHENTICATED";
  return (
    <>
      {error && passing && <Outage>{`${describeError(error)} Still trying.`}</Outage>}
      {lasting && (
        <Notice tone="bad">
          {describeError(error)} {search && <Link to={pathname}>Clear the filters</Link>}
        </Notice>
      )}
      {answer ? (
        <AskedContext value={answer.asked}>{children(answer.data, answer)}</AskedContext>
      ) : (
        !lasting && <div className="loading" role="status" aria-label="Loading" />
      )}
    </>
  );
}
