import { type ComponentProps, type ReactElement, type ReactNode, use, useId, useState } from "react";
import { localTime, TIME_ZONE } from "../format";
import { DEVICE_LOCALE, t } from "../i18n";
import { PlacedProblems } from "./Form";
import { writeNumber } from "./numbers";

interface Props<Value = string> extends Omit<ComponentProps<"input">, "defaultValue" | "children"> {
  name: string;
  label: string;
  hint?: string;
  /** Only the first counts, so that a refresh changes nothing under the typist's hands. */
  initial?: Value | null;
}

/** With `lines` it is a text area, and with `options` a list to choose from. */
export function Field(props: Props & { lines?: number; options?: ReactNode }): ReactElement {
  const { label, hint, initial, lines, options, ...input } = props;
  const id = useId();
  const [defaultValue] = useState(initial ?? "");
  const problem = use(PlacedProblems).find(({ control }) => control?.id === id)?.message;
  const note = problem ?? hint;
  const { name, required } = input;
  const common = {
    id,
    name,
    required,
    defaultValue,
    "data-label": label,
    "aria-invalid": !!problem,
    "aria-describedby": note && `${id}-note`,
  };
  return (
    <div className="field">
      <label htmlFor={id}>{required ? label : t("{label} (optional)", { label })}</label>
      {lines ? (
        <textarea rows={lines} {...common} />
      ) : options ? (
        <select {...common}>{options}</select>
      ) : (
        <input autoComplete="off" {...common} {...input} />
      )}
      {note && <small id={`${id}-note`}>{note}</small>}
    </div>
  );
}

/** Text, since `type="number"` drops the marks that it does not expect. */
export function NumberField({ initial, ...field }: Props<number | string>): ReactElement {
  return (
    <Field inputMode="decimal" initial={initial == null ? null : writeNumber(initial, DEVICE_LOCALE)} {...field} />
  );
}

export function TimeField({ initial, hint, ...field }: Props<number | string>): ReactElement {
  const [exact] = useState(typeof initial === "string" ? initial : undefined);
  const local = initial == null ? null : localTime(new Date(initial).getTime());
  return (
    <Field
      type="datetime-local"
      max="9999-12-31T23:59"
      hint={hint ?? t("In {zone}", { zone: TIME_ZONE })}
      initial={local}
      data-exact={exact}
      {...field}
    />
  );
}

export function Checkbox({ label, hint, initial, ...input }: Props<boolean>): ReactElement {
  const id = useId();
  const [defaultChecked] = useState(!!initial);
  return (
    <div className="field checkbox">
      <input
        id={id}
        type="checkbox"
        data-label={label}
        defaultChecked={defaultChecked}
        aria-describedby={`${id}-note`}
        {...input}
      />
      <label htmlFor={id}>{label}</label>
      <small id={`${id}-note`}>{hint}</small>
    </div>
  );
}
