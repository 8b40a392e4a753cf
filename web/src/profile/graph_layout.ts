// Chooses the part of the call graph that is worth drawing round a function, and has dagre lay it out.
import { Graph, layout } from "@dagrejs/dagre";
import type { CallEdges, Direction, Neighbour } from "./calls";
import { costPair, type Pair, weight } from "./lens";

export const NODE_HEIGHT = 44;
/** Edges below this share of the chosen function's cost are left out. */
const LEAST_SHARE = 0.01;
/** Layout time grows steeply with the edges, and so does clutter. */
const EDGES_PER_NODE = 1.5;
const CALLERS_SHARE_OF_NODES = 1 / 3;
const DISCOUNT_PER_STEP = 0.7;

export interface Point {
  x: number;
  y: number;
}

export interface Link {
  caller: number;
  callee: number;
  cost: Pair;
  calls: Pair;
}

export interface Drawing {
  width: number;
  height: number;
  nodes: (Point & { fn: number; width: number })[];
  links: (Link & { points: Point[]; label: Point })[];
}

interface Candidate {
  from: number;
  to: Neighbour;
  /** The part of the chosen function's cost that is likely to pass along the edge. */
  flow: number;
}

function linkOf(from: number, { fn, cost, calls }: Neighbour, direction: Direction): Link {
  const [caller, callee] = direction === "callees" ? [from, fn] : [fn, from];
  return { caller, callee, cost, calls };
}

/** Adds up to `budget` functions in one direction, the most telling first; returns the edges that led to them. */
function grow(
  edges: CallEdges,
  centre: number,
  direction: Direction,
  budget: number,
  nodes: Set<number>,
): Link[] {
  const links: Link[] = [];
  const frontier: Candidate[] = [];
  const expand = (from: number, flow: number) => {
    const neighbours = edges.neighbours(from, direction).filter(({ fn }) => fn !== from);
    const weights = neighbours.map(({ cost }) => weight(edges.lens, cost));
    const own = weight(edges.lens, costPair(edges.lens, "inclusive", from));
    const whole = weights.reduce((a, b) => Math.max(a, b), own);
    for (const [i, to] of neighbours.entries()) {
      const share = whole ? (weights[i] ?? 0) / whole : 1 / neighbours.length;
      if (flow * share >= LEAST_SHARE) frontier.push({ from, to, flow: flow * share });
    }
    frontier.sort((a, b) => a.flow - b.flow);
  };
  expand(centre, 1);
  for (let next = frontier.pop(); next && links.length < budget; next = frontier.pop()) {
    if (nodes.has(next.to.fn)) continue;
    nodes.add(next.to.fn);
    links.push(linkOf(next.from, next.to, direction));
    expand(next.to.fn, next.flow * DISCOUNT_PER_STEP);
  }
  return links;
}

export function neighbourhood(
  edges: CallEdges,
  centre: number,
  size: number,
): { nodes: number[]; links: Link[] } {
  const nodes = new Set([centre]);
  const links = grow(edges, centre, "callers", Math.floor(size * CALLERS_SHARE_OF_NODES), nodes);
  links.push(...grow(edges, centre, "callees", size - nodes.size, nodes));
  links.push(...grow(edges, centre, "callers", size - nodes.size, nodes));

  const importance = (link: Link) => weight(edges.lens, link.cost);
  const least = LEAST_SHARE * weight(edges.lens, costPair(edges.lens, "inclusive", centre));
  const drawn = new Set(links.map(({ caller, callee }) => `${caller} ${callee}`));
  const others = [...nodes]
    .flatMap((from) => edges.neighbours(from, "callees").map((to) => linkOf(from, to, "callees")))
    .filter((link) => nodes.has(link.callee) && !drawn.has(`${link.caller} ${link.callee}`))
    .filter((link) => link.caller !== link.callee && importance(link) >= least)
    .sort((a, b) => importance(b) - importance(a));
  return {
    nodes: [...nodes],
    links: [...links, ...others.slice(0, nodes.size * EDGES_PER_NODE - links.length + 2)],
  };
}

export function layOut(
  { nodes, links }: { nodes: number[]; links: Link[] },
  nodeWidth: (fn: number) => number,
  labelSize: (link: Link) => { width: number; height: number },
): Drawing {
  const graph = new Graph();
  graph.setGraph({ rankdir: "TB", nodesep: 14, edgesep: 10, ranksep: 26, marginx: 16, marginy: 16 });
  for (const fn of nodes) graph.setNode(String(fn), { width: nodeWidth(fn), height: NODE_HEIGHT });
  for (const link of links) {
    graph.setEdge(String(link.caller), String(link.callee), {
      ...labelSize(link),
      labelpos: "c",
    });
  }
  layout(graph);
  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    nodes: nodes.map((fn) => {
      const { x = 0, y = 0, width } = graph.node(String(fn));
      return { fn, x, y, width };
    }),
    links: links.map((link) => {
      const { points = [], x = 0, y = 0 } = graph.edge(String(link.caller), String(link.callee));
      return { ...link, points, label: { x, y } };
    }),
  };
}
