import { Fragment, type ReactElement, type ReactNode } from "react";

/** Labels and their values. One without a value is left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }): ReactElement {
  return (
    <dl className="facts">
      {facts.map(
        ([label, value]) =>
          !!value && (
            <Fragment key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
