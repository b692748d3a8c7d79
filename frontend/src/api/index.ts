export * from "./generated";
export { messageOf, onHint, type Pending } from "./transport";
export { useQuery, type Query } from "./useQuery";
