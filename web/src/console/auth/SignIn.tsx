import type { ReactElement } from "react";
import { Field } from "../ui/Field";
import { Form, type Problem, type Values } from "../ui/Form";
import { Heading } from "../ui/Heading";
import { Notice } from "../ui/Notice";
import { type Seat, subjectOf } from "./token";

interface Props {
  seat: Seat;
  devToken?: string;
  refused: boolean;
  onToken: (token: string) => void;
}

export function SignIn({ seat, devToken, refused, onToken }: Props): ReactElement {
  function submit(values: Values): Problem[] {
    const token = values("token").replace(/^Bearer\s+/i, "");
    if (!subjectOf(token)) return [{ field: ["token"], message: "This is not a token. Paste the whole of it." }];
    onToken(token);
    return [];
  }

  return (
    <div className="narrow">
      <Heading
        title={seat === "buyer" ? "Sign in as a buyer" : "Sign in"}
        detail="The token is kept until you close this browser tab."
      />
      {refused && <Notice tone="bad">The server refused the token. It is wrong or has expired.</Notice>}
      <section className="card">
        <Form
          action="Sign in"
          onSubmit={submit}
          extra={
            devToken && (
              <button type="button" onClick={() => onToken(devToken)}>
                Use the dev token
              </button>
            )
          }
        >
          <Field
            name="token"
            label="Token"
            type="password"
            required
            hint={`To make one: flashgate token NAME${seat === "staff" ? " --role admin" : ""}`}
          />
        </Form>
      </section>
    </div>
  );
}
