// Paths are relative, so that the console also works under a proxy's prefix.

const randomId = () => "console-" + crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
const listed = (text = "") => text.split(/[,，]/).map((each) => each.trim()).filter(Boolean);

export function send(path, options = {}) {
  const key = sessionStorage.apiKey;
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  return fetch(path, { ...options, headers });
}

async function call(path, options) {
  const response = await send(path, options);
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

export function search(parameters, signal) {
  const query = new URLSearchParams({
    ...parameters,
    highlight: true,
    user: (localStorage.user ??= randomId()),
    session: (sessionStorage.session ??= randomId()),
  });
  for (const group of listed(sessionStorage.groups)) query.append("group", group);
  for (const filter of listed(sessionStorage.filters)) query.append("filter", filter.replace("：", ":"));
  return call(`search?${query}`, { signal });
}

export function sendClick(searchId, docId) {
  const body = JSON.stringify({ search_id: searchId, doc_id: docId });
  return call("feedback", { method: "POST", body, keepalive: true });
}
