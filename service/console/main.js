import { search } from "./api.js";
import { find } from "./dom.js";
import { linkSides } from "./links.js";
import { showResults } from "./results.js";
import { say, switchLanguage, translatePage } from "./words.js";

const PAGE = 10;
const BM25_DEPTH = 100; // how far down a result's old place is looked for
const OPTIONS = ["apiKey", "groups", "filters"];

const box = find("#query");
const dialog = find("#options");
const fields = dialog.querySelector("form").elements;
let shown = null; // { bm25, pages }: one deep answer of BM25's, and an answer of Clickrank's for each page
let pending = new AbortController();
let composing = false;

async function load(query, earlier = []) {
  pending.abort();
  const { signal } = (pending = new AbortController());
  try {
    // Only Clickrank's side is logged: logging both would count every search twice.
    const [bm25, page] = await Promise.all([
      earlier.length ? shown.bm25 : search({ q: query, ranker: "bm25", size: BM25_DEPTH, log: false }, signal),
      search({ q: query, offset: earlier.length * PAGE, size: PAGE, explain: true }, signal),
    ]);
    shown = { bm25, pages: [...earlier, page] };
    render();
  } catch (error) {
    if (signal.aborted) return;
    shown = null;
    render();
    find("#notice").textContent = error.status ? error.message : say("unreachable");
    if (error.status === 401) openOptions(true);
  }
}

function render() {
  find("#comparison").hidden = !shown;
  find("#notice").textContent = "";
  if (!shown) return;
  const { model, degraded, has_more: hasMore } = shown.pages.at(-1);
  if (!model) find("#notice").textContent = say(degraded ? "degraded" : "trainHint");
  Object.assign(find("#model"), { textContent: say(model ? "learned" : "byBm25"), title: model ?? "" });
  find("#more").hidden = !hasMore || shown.pages.length * PAGE >= BM25_DEPTH;
  showResults(shown.bm25, shown.pages, shown.pages.length * PAGE, BM25_DEPTH);
  linkSides();
}

// The query is kept after the #, which a browser sends to no server, so a search can be shared and gone back to.
function followAddress() {
  const query = (box.value = new URLSearchParams(location.hash.slice(1)).get("q") ?? "");
  document.body.classList.toggle("searching", Boolean(query));
  if (query) return load(query);
  pending.abort();
  shown = null;
  render();
}

function openOptions(keyNeeded) {
  for (const name of OPTIONS) fields[name].value = sessionStorage[name] ?? "";
  find("#key-needed").hidden = !keyNeeded;
  dialog.returnValue = "";
  dialog.showModal();
}

box.addEventListener("compositionstart", () => (composing = true));
// Safari ends the composition just before the Enter that ended it.
box.addEventListener("compositionend", () => setTimeout(() => (composing = false)));
find("#search").addEventListener("submit", (event) => {
  event.preventDefault();
  if (composing || !box.value.trim()) return;
  const address = `#${new URLSearchParams({ q: box.value.trim() })}`;
  if (address !== location.hash) history.pushState(null, "", address);
  followAddress();
});
find("#more").addEventListener("click", () => load(shown.bm25.query, shown.pages));
find("#open-options").addEventListener("click", () => openOptions(false));
dialog.addEventListener("close", () => {
  if (dialog.returnValue !== "apply") return;
  for (const name of OPTIONS) sessionStorage[name] = fields[name].value.trim();
  followAddress();
});
find("#language").addEventListener("click", () => {
  switchLanguage();
  render();
});
for (const tab of document.querySelectorAll(".tabs button")) {
  tab.addEventListener("click", () => (find("#comparison").dataset.side = tab.dataset.side));
}
addEventListener("popstate", followAddress);

translatePage();
followAddress();
