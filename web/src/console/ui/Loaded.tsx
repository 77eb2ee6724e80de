import type { ReactElement, ReactNode } from "react";
import { Link, useLocation } from "react-router";
import { AskedContext, Turning } from "../api/context";
import { describeError, errorCode, isPassing } from "../api/errors";
import type { Load } from "../api/useLoad";
import { t } from "../i18n";
import { Notice, Outage } from "./Notice";

interface Props<Data> {
  load: Load<Data>;
  children: (data: Data, answer: NonNullable<Load<Data>["answer"]>) => ReactNode;
}

/** The loading and error states of a query, around its data. */
export function Loaded<Data>({ load: { answer, error, isTurning = false }, children }: Props<Data>): ReactElement {
  const { pathname, search } = useLocation();
  const passing = isPassing(error);
  // A refused token has a dialog of its own.
  const lasting = error && !passing && errorCode(error) !== "UNAUTHENTICATED";
  return (
    <>
      {error && passing && <Outage>{t("{cause} Still trying.", { cause: describeError(error) })}</Outage>}
      {lasting && (
        <Notice tone="bad">
          {describeError(error)} {search && <Link to={pathname}>{t("Clear the filters")}</Link>}
        </Notice>
      )}
      {answer ? (
        <AskedContext value={answer.asked}>
          <Turning value={isTurning}>{children(answer.data, answer)}</Turning>
        </AskedContext>
      ) : (
        !lasting && <div className="loading" role="status" aria-label={t("Loading")} />
      )}
    </>
  );
}
