import { useState } from "react";
import type { Problem } from "../api/problems";
import { holdPresses } from "./presses";

interface Action {
  busy: boolean;
  refusal?: string;
  run: (act: () => Promise<Problem[]>) => void;
}

/** One action at a time, outside a form. Its refusal stands only until `circumstances` change. */
export function useAction(circumstances = ""): Action {
  const [busy, setBusy] = useState(false);
  const [last, setLast] = useState<{ circumstances: string; refusal?: string }>({ circumstances });
  if (last.circumstances !== circumstances) setLast({ circumstances });

  async function run(act: () => Promise<Problem[]>): Promise<void> {
    setBusy(true);
    setLast((last) => ({ ...last, refusal: undefined }));
    const [problem] = await act();
    holdPresses();
    setBusy(false);
    setLast((last) => ({ ...last, refusal: problem?.message }));
  }

  return { busy, refusal: last.refusal, run: (act) => void (busy || run(act)) };
}
