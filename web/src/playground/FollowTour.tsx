import { useEditorContext } from "@graphiql/react";
import { useEffect } from "react";
import { carryOver, type Made } from "./tour";

/** Puts the ids of what the tour has made into the variables of each tab that is opened after that. */
export function FollowTour({ made }: { made: Made }): null {
  const { activeTabIndex, queryEditor, variableEditor } = useEditorContext({ nonNull: true });
  useEffect(() => {
    const variables =
      queryEditor && variableEditor && carryOver(made, queryEditor.getValue(), variableEditor.getValue());
    if (variables && variables !== variableEditor.getValue()) variableEditor.setValue(variables);
  }, [activeTabIndex, queryEditor, variableEditor, made]);
  return null;
}
