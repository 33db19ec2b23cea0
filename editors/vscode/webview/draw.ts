// Lays a graph out and draws it as SVG. All text is set as text nodes.
import { type EdgeLabel, Graph as Layout, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import type { Graph, GraphEdge, GraphNode, Part } from "../src/graph.ts";
import { arrow } from "./arrow.ts";

/** Longer labels are cut short; the tooltip has them whole. */
const MAX_LABEL = 44;
const PADDING = 12;
const BADGE_RADIUS = 10;
const LINE_HEIGHT = 14;

function element<K extends keyof SVGElementTagNameMap>(
  tag: K,
  attributes: Record<string, string | number>,
  ...children: (Node | string)[]
): SVGElementTagNameMap[K] {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

function text(style: string, content: string): SVGTextElement {
  const letters = Array.from(content);
  const shown = letters.length > MAX_LABEL ? `${letters.slice(0, MAX_LABEL - 1).join("")}…` : content;
  return element("text", { class: style }, shown);
}

function move(target: SVGElement, { x = 0, y = 0 }: Partial<Point>): void {
  target.setAttribute("transform", `translate(${x} ${y})`);
}

/** A node or an edge. It is drawn in three rounds, as its size depends on its text and its place on all sizes. */
interface Shape {
  group: SVGGElement;
  /** Drawn over all groups, so that no arrow crosses it. */
  caption?: SVGGElement;
  measure(): void;
  place(): void;
}

type Plan = Layout<GraphLabel, NodeLabel, EdgeLabel>;

function partGroup(kind: string, part: Part, open: () => void): SVGGElement {
  const group = element("g", { class: [kind, ...part.marks].join(" ") }, element("title", {}, part.tooltip));
  if (part.location ?? part.opens) {
    group.setAttribute("role", "link");
    group.setAttribute("tabindex", "0");
    group.addEventListener("click", open);
    group.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") open();
    });
  }
  return group;
}

function nodeShape(plan: Plan, node: GraphNode, open: () => void): Shape {
  const group = partGroup("node", node, open);
  const name = text("name", node.opens ? `+ ${node.label}` : node.label);
  const detail = text("detail", node.detail);
  const indent = node.number === undefined ? 0 : 2 * BADGE_RADIUS + 4;
  const box: NodeLabel = { width: 0, height: node.detail ? 46 : 34 };
  group.append(name, detail);
  return {
    group,
    measure() {
      box.width = Math.max(name.getComputedTextLength(), detail.getComputedTextLength()) + indent + 2 * PADDING;
      plan.setNode(node.id, box);
    },
    place() {
      const { width, height } = box;
      const left = -width / 2;
      const rx = node.marks.includes("main") ? height / 2 : 6;
      name.before(element("rect", { x: left, y: -height / 2, width, height, rx }));
      move(name, { x: left + PADDING + indent, y: node.detail ? -8 : 0 });
      move(detail, { x: left + PADDING + indent, y: 9 });
      if (node.number !== undefined) {
        const circle = element("circle", { r: BADGE_RADIUS });
        const badge = element("g", { class: "badge" }, circle, text("number", String(node.number)));
        move(badge, { x: left + 8 + BADGE_RADIUS });
        group.append(badge);
      }
      move(group, box);
    },
  };
}

function edgeShape(plan: Plan, edge: GraphEdge, id: string, open: () => void): Shape {
  const group = partGroup("edge", edge, open);
  // "a read of" goes above "Pool.size", which halves the width of the picture.
  const lines = (/^(.{6,}) (\S+)$/.exec(edge.label)?.slice(1) ?? [edge.label]).map((line) => text("label", line));
  const caption = partGroup("edge caption", edge, open);
  caption.append(...lines);
  const height = lines.length * LINE_HEIGHT;
  const isBack = edge.marks.includes("back");
  const route: EdgeLabel = { height, labelpos: "c", weight: isBack ? 1 : 2 };
  return {
    group,
    caption: edge.label ? caption : undefined,
    measure() {
      route.width = Math.max(...lines.map((line) => line.getComputedTextLength())) + 8;
      // A back edge is laid out reversed, so that the layout need not guess which edge closes the cycle.
      const [upper, lower] = isBack ? [edge.to, edge.from] : [edge.from, edge.to];
      plan.setEdge(upper, lower, route, id);
    },
    place() {
      const axis = plan.graph().rankdir === "LR" ? "x" : "y";
      const width = route.width ?? 0;
      // An arrow runs straight through its label, and bends only between the columns.
      const reach = (axis === "x" ? width : height) / 2;
      const through = (bend: Point) => [-reach, reach].map((by) => ({ ...bend, [axis]: bend[axis] + by }));
      const points = (route.points ?? []).slice(1, -1);
      const bends = points.flatMap((bend) => (bend[axis] === route[axis] ? through(bend) : bend));
      const { line: d, head } = arrow(
        plan.node(edge.from),
        isBack ? bends.toReversed() : bends,
        plan.node(edge.to),
        axis,
      );
      group.append(
        element("path", { class: "grip", d }),
        element("path", { class: "line", d }),
        element("path", { class: "head", d: head }),
      );
      caption.prepend(element("rect", { x: -width / 2, y: -height / 2, width, height, rx: 3 }));
      for (const [n, line] of lines.entries()) move(line, { y: (n + 0.5) * LINE_HEIGHT - height / 2 });
      move(caption, route);
    },
  };
}

/** Lays the plan out, and returns the zoom at which it fits into `room`. */
function arrange(plan: Plan, rankdir: "TB" | "LR", room: HTMLElement): number {
  plan.setGraph({ rankdir, nodesep: 12, edgesep: 10, ranksep: 64, marginx: 12, marginy: 12 });
  // Siblings keep the order in which they start. As a tree, they do not cross.
  layout(plan, { disableOptimalOrderHeuristic: true, useDynamic: false });
  const { width = 1, height = 1 } = plan.graph();
  return Math.min(room.offsetWidth / width, room.offsetHeight / height);
}

/** Edges are laid out in this order, so that the one which closes a cycle runs beside it, not across its siblings. */
function lowerStep(edge: GraphEdge): number {
  const step = Number(edge.marks.includes("back") ? edge.from : edge.to);
  return Number.isNaN(step) ? Number.MAX_SAFE_INTEGER : step;
}

/** Replaces what `parent` holds. `open` gets an index into the nodes followed by the edges. */
export function draw(parent: HTMLElement, graph: Graph, open: (part: number) => void): SVGSVGElement {
  const plan: Plan = new Layout({ multigraph: true });
  const nodes = graph.nodes.map((node, n) => nodeShape(plan, node, () => open(n)));
  const sorted = [...graph.edges.entries()].sort(([, a], [, b]) => lowerStep(a) - lowerStep(b));
  const edges = sorted.map(([n, edge]) => edgeShape(plan, edge, String(n), () => open(nodes.length + n)));
  const shapes = [...nodes, ...edges];

  const captions = shapes.flatMap(({ caption }) => caption ?? []);
  const svg = element("svg", { role: "group" }, ...shapes.map(({ group }) => group), ...captions);
  parent.replaceChildren(svg);
  for (const shape of shapes) shape.measure();
  if (nodes.length === 0) return svg;
  // Top down reads best, but a class that starts many others fits only from left to right.
  const downward = arrange(plan, "TB", parent);
  if (downward < 1 && arrange(plan, "LR", parent) <= downward) arrange(plan, "TB", parent);
  for (const shape of shapes) shape.place();
  svg.setAttribute("viewBox", `0 0 ${plan.graph().width ?? 0} ${plan.graph().height ?? 0}`);
  return svg;
}
