// The curves that join a result on BM25's side to the same result on Clickrank's.
import { find } from "./dom.js";

const canvas = find("#links");
const comparison = find("#comparison");
const resultsOf = (side) => [...document.querySelectorAll(`${side} .result`)];

export function linkSides() {
  const frame = canvas.getBoundingClientRect();
  const height = (item) => {
    const rank = item.querySelector(".rank").getBoundingClientRect();
    return rank.top + rank.height / 2 - frame.top;
  };
  const left = new Map(resultsOf("#bm25").map((item) => [item.dataset.id, item]));
  const curves = resultsOf("#clickrank")
    .filter((item) => left.has(item.dataset.id))
    .map((item) => {
      const [from, to, middle] = [height(left.get(item.dataset.id)), height(item), frame.width / 2];
      const curve = document.createElementNS(canvas.namespaceURI, "path");
      curve.setAttribute("d", `M0 ${from} C${middle} ${from} ${middle} ${to} ${frame.width} ${to}`);
      curve.classList.add(item.querySelector(".move").classList[1]);
      curve.dataset.id = item.dataset.id;
      return curve;
    });
  canvas.replaceChildren(...curves);
}

function lightUp(id) {
  for (const node of comparison.querySelectorAll("[data-id]")) node.classList.toggle("lit", node.dataset.id === id);
}

new ResizeObserver(linkSides).observe(find("#clickrank ol"));
comparison.addEventListener("pointerover", (event) => lightUp(event.target.closest("[data-id]")?.dataset.id));
comparison.addEventListener("pointerleave", () => lightUp(null));
