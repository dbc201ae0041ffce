/** All that symbi asks of Cedar. It is loaded with the first rule. */

export { policyToJson, preparsePolicySet, statefulIsAuthorized } from "@cedar-policy/cedar-wasm";
