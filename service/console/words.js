// Each phrase in English and in Chinese.
const PHRASES = {
  headline: ["Search that learns from clicks", "从点击中学习的搜索"],
  lead: [
    "See what keywords alone would find, what Clickrank puts first, and why.",
    "看看仅靠关键词能搜到什么，Clickrank 把什么排在前面，以及为什么。",
  ],
  placeholder: ["Search in English or Chinese", "用中文或英文搜索"],
  search: ["Search", "搜索"],
  otherLanguage: ["中文", "English"],
  keywordsOnly: ["Keywords only", "仅按关键词"],
  learned: ["Learned from clicks", "从点击中学习"],
  byBm25: ["In BM25 order", "按 BM25 排序"],
  trainHint: [
    "No model ranked this search, so both sides are the same. “indexer train” makes one.",
    "本次搜索未使用模型，因此两侧结果相同。运行“indexer train”即可训练模型。",
  ],
  degraded: ["The model failed, so BM25 answered instead.", "模型出现故障，已改用 BM25 排序。"],
  nothing: ["Nothing found", "没有找到结果"],
  more: ["More results", "更多结果"],
  unreachable: ["The server cannot be reached.", "无法连接服务器。"],
  clickRecorded: ["Click recorded", "已记录点击"],
  clickLost: ["Click not recorded", "点击未能记录"],

  new: ["new", "新"],
  newHelp: ["Not in BM25's first {} results", "不在 BM25 的前 {} 条结果中"],
  movedHelp: ["Number {} by BM25", "在 BM25 中排第 {} 位"],
  why: ["Why", "原因"],
  feature: ["Feature", "特征"],
  value: ["Value", "取值"],
  share: ["Share of the score", "对得分的贡献"],
  otherFeatures: ["all others", "其余特征"],
  score: ["Score", "得分"],
  clicked: ["Clicked for this query", "该查询常点击"],
  similar: ["Clicked for similar queries", "相似查询常点击"],
  popular: ["Popular", "热门"],
  meaning: ["Close in meaning", "语义相近"],
  spelling: ["Close in spelling", "字面相近"],
  words: ["Matching words", "关键词匹配"],

  options: ["Options", "选项"],
  key: ["API key", "API 密钥"],
  keyHelp: ["Kept in this tab until you close it.", "仅保存在当前标签页，关闭后即清除。"],
  keyNeeded: ["This server needs a valid key.", "此服务器需要有效的密钥。"],
  groups: ["Search as a member of", "以这些用户组的身份搜索"],
  groupsHelp: ["Groups, between commas. This needs a key.", "用逗号分隔，需要密钥。"],
  filters: ["Filters", "筛选条件"],
  filtersHelp: ["field:value, between commas.", "格式为 字段:值，用逗号分隔。"],
  apply: ["Apply", "应用"],
  cancel: ["Cancel", "取消"],
};

let chinese = (localStorage.language ?? navigator.language).startsWith("zh");

export const say = (name, value) => PHRASES[name][Number(chinese)].replace("{}", value);

export function translatePage() {
  document.documentElement.lang = chinese ? "zh-CN" : "en";
  for (const node of document.querySelectorAll("[data-text]")) node.textContent = say(node.dataset.text);
  for (const node of document.querySelectorAll("[data-hint]")) node.placeholder = node.ariaLabel = say(node.dataset.hint);
}

export function switchLanguage() {
  chinese = !chinese;
  localStorage.language = chinese ? "zh" : "en";
  translatePage();
}
