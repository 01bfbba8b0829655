import { sendClick } from "./api.js";
import { element, find } from "./dom.js";
import { explanation } from "./reasons.js";
import { say } from "./words.js";

export function showResults(bm25, pages, count, depth) {
  const before = new Map(bm25.results.map((hit) => [hit.id, hit.position]));
  const ranked = pages.flatMap((page) =>
    page.results.map((hit) => {
      const item = card(hit, () => recordClick(item, page.search_id, hit.id));
      item.querySelector("h3").after(movement(hit.position, before.get(hit.id), depth));
      if (page.model) item.append(explanation(hit));
      return item;
    }),
  );
  fill("#bm25", bm25.results.slice(0, count).map((hit) => card(hit)));
  fill("#clickrank", ranked);
}

function fill(side, cards) {
  const nothing = element("li", { className: "nothing" }, say("nothing"));
  find(`${side} ol`).replaceChildren(...(cards.length ? cards : [nothing]));
}

function card(hit, onClick) {
  const text = marked(hit.title || hit.id, hit.highlights.title);
  const href = webAddress(hit.url);
  const title = href
    ? element("a", { href, target: "_blank", rel: "noopener noreferrer" }, text)
    : element(onClick ? "button" : "span", {}, text);
  title.className = "title";
  title.onclick = onClick;
  title.onauxclick = (event) => event.button === 1 && onClick?.();
  const item = element(
    "li",
    { className: "result" },
    element("span", { className: "rank" }, String(hit.position)),
    element("h3", {}, title),
    element("p", { className: "snippet" }, marked(hit.snippet, hit.highlights.snippet)),
  );
  item.dataset.id = hit.id;
  return item;
}

/** A `javascript:` or `data:` address would run in this page, so only the web's own become links. */
function webAddress(url) {
  return /^https?:\/\//i.test(url ?? "") ? url : null;
}

/** Spans count code points, which a JavaScript string's indexes do not. */
function marked(text, spans) {
  const characters = [...text];
  const cuts = [0, ...spans.flat()];
  return cuts.map((start, index) => {
    const piece = characters.slice(start, cuts[index + 1]).join("");
    return index % 2 ? element("mark", {}, piece) : piece;
  });
}

function movement(position, before, depth) {
  if (!before) return element("span", { className: "move new", title: say("newHelp", depth) }, say("new"));
  const gain = before - position;
  const [direction, label] = gain > 0 ? ["up", `↑ ${gain}`] : gain < 0 ? ["down", `↓ ${-gain}`] : ["same", "="];
  return element("span", { className: `move ${direction}`, title: say("movedHelp", before) }, label);
}

async function recordClick(item, searchId, docId) {
  const outcome = await sendClick(searchId, docId).then(
    () => "clickRecorded",
    () => "clickLost",
  );
  item.querySelector(".receipt")?.remove();
  item.append(element("span", { className: `receipt ${outcome}`, role: "status" }, say(outcome)));
}
