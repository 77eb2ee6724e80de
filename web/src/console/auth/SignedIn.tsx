import { type ReactElement, type ReactNode, useCallback, useState } from "react";
import { t } from "../i18n";
import { Dialog } from "../ui/Dialog";
import { Heading } from "../ui/Heading";
import { Masthead } from "../ui/Masthead";
import { Connected } from "./Connected";
import { Identified } from "./Identified";
import { SignIn } from "./SignIn";
import { savedToken, saveToken, type Seat, subjectOf } from "./token";

interface Props {
  seat: Seat;
  devToken?: string;
  children: ReactNode;
}

/** Shows its children to someone with a token, and the sign-in form to anyone else. */
export function SignedIn({ seat, devToken, children }: Props): ReactElement {
  const [token, setToken] = useState(savedToken(seat) ?? devToken);
  const [refused, setRefused] = useState(false);
  const onRefused = useCallback(() => setRefused(true), []);

  function choose(next: string): void {
    // The dev token is never saved: a new data folder has another.
    saveToken(seat, next === devToken ? null : next);
    setToken(next);
    setRefused(false);
  }

  if (!token) {
    return (
      <>
        <Masthead links={seat === "buyer" ? { "/": t("Staff’s view") } : { "/home": t("Buyer’s view") }} />
        <main>
          <div className="narrow">
            <Heading
              title={seat === "buyer" ? t("Sign in as a buyer") : t("Sign in")}
              detail={t("The token is kept until you close this browser tab.")}
            />
            <section className="card">
              <SignIn seat={seat} devToken={devToken} onToken={choose} />
            </section>
          </div>
        </main>
      </>
    );
  }

  const subject = subjectOf(token);
  const signOut = (
    <button type="button" onClick={() => choose("")}>
      {t("Sign out")}
    </button>
  );
  return (
    <>
      <aside className="account" aria-label={t("Account")}>
        <span title={subject}>{subject}</span>
        {signOut}
      </aside>
      {/* The same person's new token keeps the page as it is. Somebody else's starts it afresh. */}
      <Connected key={subject} token={token} onRefused={onRefused}>
        <Identified>{children}</Identified>
      </Connected>
      {refused && (
        <Dialog title={t("Sign in again")}>
          <p>{t("Your token has expired, or is no longer accepted. What you have typed is kept.")}</p>
          <SignIn seat={seat} devToken={devToken} onToken={choose} extra={signOut} />
        </Dialog>
      )}
    </>
  );
}
