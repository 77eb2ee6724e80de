import { type ReactElement, useEffect, useRef } from "react";
import { t } from "../i18n";
import { Facts } from "../ui/Facts";
import { Notice } from "../ui/Notice";
import type { Values } from "./values";

/** What a form has understood, before it is sent. */
export function Review({ values }: { values: Values }): ReactElement {
  const heading = useRef<HTMLHeadingElement>(null);
  // Away from the button, so that another Enter confirms nothing.
  useEffect(() => heading.current?.focus(), []);
  return (
    <>
      <h2 ref={heading} tabIndex={-1}>
        {t("Is this right?")}
      </h2>
      <Facts facts={[...values.entered, ...values.results]} />
      {values.warnings.map((warning) => (
        <Notice key={warning} tone="wait">
          {warning}
        </Notice>
      ))}
    </>
  );
}
