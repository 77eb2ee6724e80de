import { type ReactElement, type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { connect } from "../api/connect";
import { describeError, errorCode } from "../api/errors";
import type { Problem } from "../api/problems";
import { Field } from "../forms/Field";
import { Form } from "../forms/Form";
import { saveToken, type Seat, subjectOf } from "./token";
import { VIEWER } from "./viewer";

const DEAF = { onLive: () => undefined, onRefused: () => undefined, onStale: () => undefined };

interface Props {
  seat: Seat;
  devToken?: string;
  onToken: (token: string) => void;
  extra?: ReactNode;
}

export function SignIn({ seat, devToken, onToken, extra }: Props): ReactElement {
  const navigate = useNavigate();
  const [buyersToken, setBuyersToken] = useState<string>();

  async function submit(token: string): Promise<Problem[]> {
    const refuse = (message: string): Problem[] => [{ field: ["token"], message }];
    setBuyersToken(undefined);
    if (!subjectOf(token)) return refuse("This is not a token. Paste the whole of it.");
    const { data, error } = await connect(token, DEAF).client.query(VIEWER, {});
    // The server says whether it is wrong, has expired, or is meant for somebody else.
    if (errorCode(error) === "UNAUTHENTICATED") return refuse(error!.graphQLErrors[0]!.message);
    if (error) return [{ message: describeError(error) }];
    if (seat === "staff" && data?.viewer?.roles.length === 0) {
      setBuyersToken(token);
      return refuse("This is a buyer’s token. Staff need the role admin, manager, payments or till.");
    }
    onToken(token);
    return [];
  }

  function goShopping(token: string): void {
    saveToken("buyer", token);
    void navigate("/buy");
  }

  const buttons = (
    <>
      {buyersToken && (
        <button type="button" onClick={() => goShopping(buyersToken)}>
          Go on as a buyer
        </button>
      )}
      {devToken && (
        <button type="button" onClick={() => onToken(devToken)}>
          Use the dev token
        </button>
      )}
      {extra}
    </>
  );
  return (
    <Form action="Sign in" read={(values) => tidy(values.text("token"))} onSubmit={submit} extra={buttons}>
      <Field
        name="token"
        label="Token"
        type="password"
        required
        hint={`To make one: flashgate token NAME${seat === "staff" ? " --role admin" : ""}`}
      />
    </Form>
  );
}

/** As copied from a header, a JSON file or a mail that broke its lines. */
function tidy(pasted: string | null): string {
  return (pasted ?? "").replace(/^["']?(Bearer\s)?|["'\s\p{Cf}]/giu, "");
}
