import { type ReactElement, type ReactNode, useState } from "react";
import { useNavigate } from "react-router";
import { connect } from "../api/connect";
import { describeError, errorCode } from "../api/errors";
import type { Problem } from "../api/problems";
import { Field } from "../forms/Field";
import { Form } from "../forms/Form";
import { later, type Message, t, type Words } from "../i18n";
import { saveToken, type Seat, subjectOf } from "./token";
import { VIEWER } from "./viewer";

const DEAF = { onLive: () => undefined, onRefused: () => undefined, onStale: () => undefined };

/** The server's own sentences. Its others are about how the operator has set it up. */
const REJECTIONS: Message[] = [
  "The token is not valid.",
  "The token has expired.",
  "The token is not valid yet.",
  "The token is for another audience.",
  "The token is from another issuer.",
];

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
    const refuse = (words: Words): Problem[] => [{ field: ["token"], words }];
    setBuyersToken(undefined);
    if (!subjectOf(token)) return refuse(later("This is not a token. Paste the whole of it."));
    const { data, error } = await connect(token, DEAF).client.query(VIEWER, {});
    // The server says whether it is wrong, has expired, or is meant for somebody else.
    if (errorCode(error) === "UNAUTHENTICATED") return refuse(() => wordRejection(error!.graphQLErrors[0]!.message));
    if (error) return [{ words: () => describeError(error) }];
    if (seat === "staff" && data?.viewer?.roles.length === 0) {
      setBuyersToken(token);
      return refuse(later("This is a buyer’s token. Staff need the role admin, manager, payments, support or till."));
    }
    onToken(token);
    return [];
  }

  function goShopping(token: string): void {
    saveToken("buyer", token);
    void navigate("/home");
  }

  const buttons = (
    <>
      {buyersToken && (
        <button type="button" onClick={() => goShopping(buyersToken)}>
          {t("Go on as a buyer")}
        </button>
      )}
      {devToken && (
        <button type="button" onClick={() => onToken(devToken)}>
          {t("Use the dev token")}
        </button>
      )}
      {extra}
    </>
  );
  return (
    <Form action={t("Sign in")} read={(values) => tidy(values.text("token"))} onSubmit={submit} extra={buttons}>
      <Field
        name="token"
        label={t("Token")}
        type="password"
        required
        hint={t("To make one: {command}", {
          command: seat === "staff" ? "flashgate token NAME --role admin" : "flashgate token NAME",
        })}
      />
    </Form>
  );
}

function wordRejection(cause: string): string {
  const known = REJECTIONS.find((rejection) => rejection === cause);
  return known ? t(known) : t("The server has refused this: {cause}", { cause });
}

/** As copied from a header, a JSON file or a mail that broke its lines. */
function tidy(pasted: string | null): string {
  return (pasted ?? "").replace(/^["']?(Bearer\s)?|["'\s\p{Cf}]/giu, "");
}
