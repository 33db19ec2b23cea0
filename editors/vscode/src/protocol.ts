// The server's additions to LSP. Types only, so that the graph's page and the tests can share them.
import type { Location, Position, TextDocumentIdentifier, WorkspaceEdit } from "vscode-languageclient";

export type { Location, WorkspaceEdit };

/** A class, by its binary name or by a position in it. The document chooses the module. */
export interface ClassQuery {
  textDocument?: TextDocumentIdentifier;
  position?: Position;
  class?: string;
}

/** Something that an initializer does to the world. The kind "unknown" marks code that was not followed. */
export interface Effect {
  kind: string;
  cause: string;
  location: Location | null;
}

export interface Step {
  class: string;
  /** The class as source names it, without its package. */
  label: string;
  /** The coordinates or name of its jar; null for a class of the workspace. */
  library: string | null;
  loader: string;
  certain: boolean;
  trigger: string;
  /** The index of the step that caused this one. It is a later one when this class is its supertype. */
  parent: number | null;
  throws: string | null;
  /** Sorted by kind. Older servers send none. */
  effects?: Effect[];
  location: Location | null;
  triggerLocation: Location | null;
}

/** A use of a class whose initialization is still under way. `from` and `to` index the steps. */
export interface Cycle {
  from: number;
  to: number;
  trigger: string;
  location: Location | null;
}

export interface Static {
  class: string;
  field: string;
  value: string;
}

/** One step, or several that are shown as one until the user opens them. */
export interface OrderRow {
  steps: number[];
  /** Set where several steps share the row. */
  summary: string | null;
  /** Indexes the rows. */
  parent: number | null;
}

/** Code that was not followed, and may start more classes. */
export interface Gap {
  reason: string;
  /** The step whose initializer it lies in; null for `main`. */
  step: number | null;
  location: Location | null;
}

export interface Order {
  entry: string;
  gaveUp: boolean;
  steps: Step[];
  rows: OrderRow[];
  gaps: Gap[];
  /** The properties and variables that are taken to be unset, and `args`. */
  assumes: string[];
  cycles: Cycle[];
  statics: Static[];
}

export interface Which {
  class: string;
  loader: string | null;
  path: string | null;
  location: Location | null;
  certain: boolean;
  asked: string[];
  hidden: string[];
  hiddenLocations: (Location | null)[];
}

export interface Loader {
  name: string;
  parent: string | null;
  path: string[];
  location: Location | null;
}

export interface Cause {
  rule: string;
  severity: "error" | "warning";
  message: string;
  /** The line of the text, from 1. */
  explains: number;
  location: Location | null;
  related: { message: string; location: Location | null }[];
  fixes: { title: string; edit: WorkspaceEdit }[];
}

export interface Why {
  findings: Cause[];
  unexplained: { line: number; reason: string }[];
}

/** An element of the setting `resolvedProjects`. */
export interface ResolvedProject {
  folder: string;
  runtime: string[];
  test: string[];
}

export interface Status {
  state: "indexing" | "ready" | "error";
  message?: string | null;
  /** A sentence for each thing that could not be checked. */
  incomplete?: string[];
}

export interface Requests {
  "clinit/order": { params: ClassQuery; result: Order | null };
  "clinit/which": { params: ClassQuery & { loader?: string }; result: Which | null };
  "clinit/loaders": { params: Pick<ClassQuery, "textDocument">; result: { loaders: Loader[] } };
  "clinit/why": { params: Pick<ClassQuery, "textDocument"> & { text: string }; result: Why | null };
  "clinit/rules": { params: object; result: { name: string; summary: string }[] };
  "clinit/ruleDoc": { params: { rule: string }; result: string | null };
}
