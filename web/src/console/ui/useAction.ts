import { use, useState } from "react";
import { AskedContext } from "../api/context";
import type { Problem } from "../api/problems";
import { t } from "../i18n";
import { holdPresses } from "./presses";

interface Action {
  busy: boolean;
  refusal?: string;
  run: (act: () => Promise<Problem[]>) => void;
}

/** One action at a time, outside a form. Its refusal stands only until `circumstances` change. */
export function useAction(circumstances = ""): Action {
  const [busy, setBusy] = useState(false);
  const [last, setLast] = useState<{ circumstances: string; problem?: Problem; atMs?: number }>({ circumstances });
  if (last.circumstances !== circumstances) setLast({ circumstances });

  async function run(act: () => Promise<Problem[]>): Promise<void> {
    setBusy(true);
    setLast((last) => ({ ...last, problem: undefined }));
    const [problem] = await act();
    holdPresses();
    setBusy(false);
    setLast((last) => ({ ...last, problem, atMs: performance.now() }));
  }

  // What the page has loaded since then shows no change.
  const wasNotDone = use(AskedContext).atMs > (last.atMs ?? 0) && last.problem?.inDoubt;
  const refusal = wasNotDone ? t("That did not go through. Try again.") : last.problem?.words();
  return { busy, refusal, run: (act) => void (busy || run(act)) };
}
