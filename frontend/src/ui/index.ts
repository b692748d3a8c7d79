// The design system. Screens import from here, and add only their own layout in a CSS module.
import "./tokens.css";
import "./base.css";

export * from "./layout";
export * from "./Button";
export * from "./fields";
export * from "./choices";
export * from "./feedback";
export * from "./Dialog";
export * from "./code";
export * from "./charts";
export * from "./contained";
export * from "./decision";
export * from "./Logo";
export * from "./ModePicker";
export * from "./format";
export * from "./words";
export { commit, perform, preview, ProposalDiffs, save } from "./edits";
export { Link, navigate, useArrival, useUnsaved, type Params, type ScreenId } from "./navigation";
export { toast } from "./toast";
export { offerUndo } from "./undo";
