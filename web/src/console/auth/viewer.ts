import { graphql } from "../../generated";

export const VIEWER = graphql(`
  query Viewer {
    viewer {
      id
      roles
      takesPayments
    }
    serverTime
  }
`);
