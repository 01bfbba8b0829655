import { element } from "./dom.js";
import { say } from "./words.js";

// A feature's theme is the first whose pattern is in its name.
const THEMES = {
  clicked: /^(click_rate|votes|recent_votes|passed_over|searchers)/,
  similar: /votes|query$|query_relative$|^graph/,
  popular: /popularity|attractiveness|looks/,
  meaning: /^(vector|transformer|clsm|query_category|more_chinese)/,
  spelling: /ngram/,
  words: /^(?!baseline)/,
};
const MAIN_REASONS = 2;
const LISTED_FEATURES = 8;

const sum = (parts) => parts.reduce((total, part) => total + part.share, 0);

function themeOf({ feature }, hit) {
  // This one searches a document's text and its past queries together: with no word in the text, it was the queries.
  const sharesNoWord = () => hit.explanation.some((part) => part.feature === "bm25" && !part.value);
  if (feature.startsWith("expanded_bm25") && sharesNoWord()) return "similar";
  return Object.keys(THEMES).find((theme) => THEMES[theme].test(feature));
}

/** The themes that added most to the score, which open onto each feature's share. */
export function explanation(hit) {
  const reasons = Object.keys(THEMES)
    .map((theme) => ({ theme, share: sum(hit.explanation.filter((part) => themeOf(part, hit) === theme)) }))
    .sort((a, b) => b.share - a.share)
    .filter((reason, place, all) => place < MAIN_REASONS && reason.share > Math.max(0, all[0].share / 5))
    .map(({ theme }) => element("span", { className: `reason ${theme}` }, say(theme)));
  const summary = element("summary", {}, reasons, element("span", { className: "why" }, say("why")));
  return element("details", {}, summary, shares(hit));
}

function shares(hit) {
  const parts = hit.explanation.slice(0, LISTED_FEATURES);
  const rest = hit.explanation.slice(LISTED_FEATURES);
  if (rest.length) parts.push({ feature: say("otherFeatures"), value: null, share: sum(rest), isRest: true });
  const largest = Math.max(...parts.map((part) => Math.abs(part.share))) || 1;
  const row = (tag, ...cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  const rows = parts.map((part) => {
    const bar = element("span", { className: `meter ${part.share < 0 ? "against" : ""}` });
    if (!part.isRest) bar.classList.add(themeOf(part, hit) ?? "words");
    bar.style.width = `${(100 * Math.abs(part.share)) / largest}%`;
    const value = part.value === null ? "" : String(Number(part.value.toPrecision(3)));
    return row("td", part.feature, value, bar, signed(part.share));
  });
  const head = row("th", say("feature"), say("value"), say("share"));
  head.lastChild.colSpan = 2;
  return element("table", {}, head, rows, row("th", say("score"), "", "", signed(hit.score)));
}

const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);
