// The geometry of an arrow between two boxes.
import type { NodeLabel, Point } from "@dagrejs/dagre";

/** The axis along which the layout's ranks follow each other. */
type Axis = "x" | "y";

const HEAD = 8;
/** How far an end slides along its box towards where the arrow goes, so that arrows do not share an end. */
const SPREAD = 0.25;

const across = (axis: Axis): Axis => (axis === "x" ? "y" : "x");
const shifted = (point: Point, axis: Axis, by: number): Point => ({ ...point, [axis]: point[axis] + by });
const pair = ({ x, y }: Point) => `${x} ${y}`;
const middle = ({ x = 0, y = 0 }: NodeLabel): Point => ({ x, y });

/** The point on the side of `box` that faces `toward`. */
function port(box: NodeLabel, toward: Point, axis: Axis): Point {
  const centre = middle(box);
  const half = { x: box.width / 2, y: box.height / 2 };
  const side = across(axis);
  const room = half[side] - HEAD;
  const slide = Math.max(-room, Math.min(room, (toward[side] - centre[side]) * SPREAD));
  return shifted(shifted(centre, side, slide), axis, Math.sign(toward[axis] - centre[axis]) * half[axis]);
}

/** SVG paths for a line that passes through each of `bends` along the axis, and for its head. */
export function arrow(from: NodeLabel, bends: Point[], to: NodeLabel, axis: Axis): { line: string; head: string } {
  const last = bends.at(-1) ?? middle(from);
  const tip = port(to, last, axis);
  const neck = shifted(tip, axis, Math.sign(last[axis] - tip[axis]) * HEAD);

  let at = port(from, bends[0] ?? tip, axis);
  let line = `M${pair(at)}`;
  for (const next of [...bends, neck]) {
    const reach = (next[axis] - at[axis]) / 2;
    line += ` C${pair(shifted(at, axis, reach))} ${pair(shifted(next, axis, -reach))} ${pair(next)}`;
    at = next;
  }
  const corners = [-HEAD / 2, HEAD / 2].map((by) => pair(shifted(neck, across(axis), by)));
  return { line, head: `M${pair(tip)} L${corners.join(" ")} Z` };
}
