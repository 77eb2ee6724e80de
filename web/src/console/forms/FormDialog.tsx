import { type ReactElement, useState } from "react";
import type { Problem } from "../api/problems";
import { t } from "../i18n";
import { Dialog } from "../ui/Dialog";
import type { Edits } from "./edits";
import { Form, type FormProps } from "./Form";

interface Props<Input> extends Omit<FormProps<Input>, "extra"> {
  title: string;
  onClose: () => void;
}

/** A modal form that closes once it has been submitted without a problem. During a save it stays, for the answer. */
export function FormDialog<Input>({ title, onSubmit, onClose, ...form }: Props<Input>): ReactElement {
  const [saving, setSaving] = useState(false);

  async function submit(input: Input, edits: Edits<Input>): Promise<Problem[]> {
    setSaving(true);
    const problems = await onSubmit(input, edits);
    setSaving(false);
    if (problems.length === 0) onClose();
    return problems;
  }

  const back = (
    <button type="button" disabled={saving} onClick={onClose}>
      {t("Go back")}
    </button>
  );
  return (
    <Dialog title={title} onClose={saving ? undefined : onClose}>
      <Form {...form} onSubmit={submit} extra={back} />
    </Dialog>
  );
}
