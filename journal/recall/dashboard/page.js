"use strict";

const PAGE_SIZE = 20;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Children are appended as nodes or as text, so stored words never become markup.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function drawn(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const number = (n) => n.toLocaleString("en");
const counted = (n, noun, plural = `${noun}s`) => `${number(n)} ${n === 1 ? noun : plural}`;
const dotted = (...parts) => parts.filter(Boolean).join(" · ");
const dateFormat = (options) => {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
  return (day) => (Number.isNaN(Date.parse(day)) ? day : format.format(new Date(day)));
};
const longDate = dateFormat({ dateStyle: "full" });
const shortDate = dateFormat({ dateStyle: "medium" });
const monthName = dateFormat({ month: "long" });
const month = (day) => monthName(day).slice(0, 3);
const amount = (day) => day.sessions.length + day.rows.length;
const hasContent = (day) => amount(day) + day.digests.length > 0;
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

const lastPart = (project) => project.split("/").pop();
const projects = new Set([...data.loads, ...data.memories].map((x) => x.project).filter(Boolean));
const namesakes = Map.groupBy(projects, lastPart);
function projectName(project) {
  if (!project) return "";
  return namesakes.get(lastPart(project))?.length > 1 ? project : lastPart(project);
}

function showTotals() {
  const sessions = new Set(data.days.flatMap((day) => day.sessions.map((s) => s.id)));
  const totals = [
    ["Sessions in a year", sessions.size],
    ["Active days", data.days.filter(amount).length],
    ["Projects", data.loads.length],
    ["Memories and skills", data.memories.length],
    ["Waiting for you", data.queue.length, data.queue.length ? "waiting" : ""],
  ];
  for (const [label, value, className = ""] of totals) {
    const parts = [make("dt", "muted", label), make("dd", "", number(value))];
    byId("totals").append(make("div", className, ...parts));
  }
  const written = `${shortDate(data.days.at(-1).day)}, ${data.written}`;
  byId("subtitle").textContent = dotted(data.devices.join(", ") || data.device, written);
  let run = 0;
  const longest = Math.max(...data.days.map((day) => (run = amount(day) ? run + 1 : 0)));
  byId("streak").textContent = longest > 1 ? `Longest run: ${longest} days` : "";
}

function showDay(day) {
  byId("day-title").textContent = longDate(day.day);
  const digests = day.digests.map(({ device, text }) =>
    make("article", "", make("p", "muted", `Digest of ${device}`), make("p", "prose", text)));
  let absent = "No session on this day.";
  if (day.sessions.length) absent = "No digest yet. The next consolidation writes it.";
  if (!data.days.some(hasContent)) absent = "Work with Claude Code or Codex, and your days fill in.";
  byId("digests").replaceChildren(...(digests.length ? digests : [make("p", "empty", absent)]));
  const entries = [...day.sessions, ...day.rows].map(({ id, title, project, by }) => {
    const about = make("span", "muted", dotted(projectName(project), by));
    const entry = make("li", "", make("span", "", title || "Untitled"), about);
    entry.title = `journal show ${id}`;
    return entry;
  });
  byId("entries").replaceChildren(...entries);
  byId("entries").hidden = !entries.length;
}

function calendarCell(day, index, amounts) {
  const rank = 1 + (amounts.indexOf(amount(day)) + amounts.lastIndexOf(amount(day))) / 2;
  const cell = make("button", `level${Math.ceil((4 * rank) / (amounts.length || 1))}`);
  const others = day.rows.length && counted(day.rows.length, "other entry", "other entries");
  cell.title = cell.ariaLabel = dotted(longDate(day.day), counted(day.sessions.length, "session"), others);
  cell.style.gridArea = `${(index % 7) + 2} / ${Math.floor(index / 7) + 2}`;
  cell.tabIndex = -1;
  return cell;
}

function showCalendar() {
  const { days } = data;
  const label = (text, area) => {
    const span = make("span", "", text);
    span.style.gridArea = area;
    byId("calendar").append(span);
  };
  ["Mon", "Wed", "Fri"].forEach((name, n) => label(name, `${2 * n + 2} / 1`));
  days.forEach(({ day }, index) => {
    const startsMonth = index % 7 === 0 && day.slice(8) <= "07" && index < days.length - 7;
    if (startsMonth) label(month(day), `1 / ${index / 7 + 2}`);
  });
  const amounts = days.map(amount).filter(Boolean).sort((a, b) => a - b);
  const cells = days.map((day, index) => calendarCell(day, index, amounts));
  byId("calendar").append(...cells);

  let chosen = 0;
  const neighbours = {
    earlier: () => days.findLastIndex((day, index) => index < chosen && hasContent(day)),
    later: () => days.findIndex((day, index) => index > chosen && hasContent(day)),
  };
  // The calendar is one tab stop, which follows the chosen day.
  function choose(index) {
    if (!cells[index]) return;
    Object.assign(cells[chosen], { tabIndex: -1, ariaPressed: null });
    Object.assign(cells[(chosen = index)], { tabIndex: 0, ariaPressed: "true" });
    showDay(days[index]);
    for (const [id, find] of Object.entries(neighbours)) byId(id).ariaDisabled = find() < 0;
  }
  cells.forEach((cell, index) => cell.addEventListener("click", () => choose(index)));
  for (const [id, find] of Object.entries(neighbours)) {
    byId(id).addEventListener("click", () => choose(find()));
  }
  byId("calendar").addEventListener("keydown", (event) => {
    const arrows = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -7, ArrowRight: 7 };
    const step = { ...arrows, Home: -chosen, End: days.length - 1 - chosen }[event.key];
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(chosen + step);
    cells[chosen].focus();
  });
  const latest = days.findLastIndex(hasContent);
  choose(latest < 0 ? days.length - 1 : latest);
  byId("scroller").scrollLeft = byId("scroller").scrollWidth;
}

function showGrowth() {
  const { growth, days } = data;
  const peak = Math.max(...growth);
  if (!peak) return byId("growth").append(make("p", "empty", "The curve starts with the first memory."));
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(peak / 3)));
  const top = Math.ceil(peak / unit) * unit;
  const width = growth.length - 1;
  const curve = `M${growth.map((count, x) => `${x} ${top - count}`).join("L")}`;
  const ariaLabel = `From ${growth[0]} a year ago to ${growth.at(-1)} today`;
  const frame = { viewBox: `0 0 ${width} ${top}`, preserveAspectRatio: "none" };
  const axis = (direction, labels) =>
    make("div", `axis ${direction}`, ...labels.map((text) => make("span", "", text)));
  byId("growth").append(
    axis("up", [top, top / 2, 0].map(number)),
    drawn("svg", { ...frame, role: "img", "aria-label": ariaLabel },
      drawn("path", { class: "rules", d: [0, top / 2, top].map((y) => `M0 ${y}H${width}`).join("") }),
      drawn("path", { class: "area", d: `${curve}V${top}H0Z` }),
      drawn("path", { class: "curve", d: curve })),
    axis("across", [0, 1, 2, 3, 4].map((n) => month(days[Math.round((width * n) / 4)].day))),
  );
  const change = growth.at(-1) - growth.at(-31);
  byId("growth-note").textContent = `${change < 0 ? "−" : "+"}${number(Math.abs(change))} in 30 days`;
}

function showLoads() {
  byId("budget").textContent = `Budget: ${number(data.budget)} a session`;
  for (const { project, tokens, shown, left_out: leftOut } of data.loads) {
    const bar = make("div", leftOut ? "full" : "");
    bar.style.width = `${Math.min(100, (100 * tokens) / (data.budget || 1))}%`;
    const memories = counted(shown, "memory", "memories") + (leftOut ? `, ${number(leftOut)} left out` : "");
    const note = make("span", "muted", dotted(memories, counted(tokens, "token")));
    const heading = make("div", "heading", make("span", "", projectName(project)), note);
    byId("loads").append(make("li", "", heading, make("div", "track", bar)));
  }
  if (!data.loads.length) byId("loads").append(make("li", "empty", "No project has been captured yet."));
}

function evidenceOf(item) {
  if (!item.evidence.length) {
    const origin = item.origin === "person" ? "Written by you" : "No quoted evidence";
    return make("p", "muted", dotted(origin, shortDate(item.day)));
  }
  const days = new Set(item.evidence.map((evidence) => evidence.day)).size;
  const support = `Evidence: ${counted(item.evidence.length, "quote")} on ${counted(days, "day")}`;
  const quotes = item.evidence.map(({ quote, day, device, role }) => {
    const source = dotted(role === "user" ? "you" : role, device, shortDate(day));
    return make("blockquote", "", make("p", "prose", `“${quote}”`), make("p", "muted", source));
  });
  return make("details", "", make("summary", "muted", support), ...quotes);
}

function bodyOf(item) {
  if (item.diff) {
    const line = (text) => make("span", { "+": "added", "-": "removed" }[text[0]] ?? "", `${text}\n`);
    return [make("pre", "", ...item.diff.split("\n").map(line))];
  }
  if (item.kind !== "skill") return [make("p", "prose", item.text)];
  const steps = make("details", "", make("summary", "muted", "Steps"), make("pre", "", item.text));
  return [make("h3", "", item.title), item.description && make("p", "", item.description), steps];
}

function card(item) {
  const badges = [item.kind, item.state].filter((word) => word && word !== "unverified");
  const until = item.expires && `until ${shortDate(item.expires)}`;
  const where = dotted(projectName(item.project) || "every project", item.file, until);
  const about = make("span", "muted", ...badges.map((word) => make("span", `badge ${word}`, word)), where);
  return make("li", "item",
    make("div", "heading", about, make("code", "muted", item.id)),
    ...bodyOf(item),
    item.held && make("p", "held", `Held because ${item.held}.`),
    evidenceOf(item));
}

function showItems(list, more, items, absent, firstPage = PAGE_SIZE) {
  function extend(count) {
    const from = list.children.length;
    list.append(...items.slice(from, from + count).map(card));
    more.hidden = list.children.length >= items.length;
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    return list.children[from];
  }
  list.replaceChildren();
  if (!extend(firstPage)) list.append(make("li", "empty", absent));
  more.onclick = () => Object.assign(extend(5 * PAGE_SIZE), { tabIndex: -1 }).focus();
}

function showMemories() {
  const [filter, kind, project] = ["filter", "kind", "project"].map(byId);
  const used = new Set(data.memories.map((item) => item.project).filter(Boolean));
  project.append(...[...used].sort().map((name) => new Option(projectName(name), name)));
  const searchable = data.memories.map((item) => {
    const quotes = item.evidence.map((evidence) => evidence.quote);
    const fields = [item.id, item.title, item.text, item.description, item.project, item.state];
    return folded([...fields, ...quotes].join(" "));
  });
  function update() {
    const words = folded(filter.value).split(/\s+/);
    const found = data.memories.filter((item, index) =>
      ["", item.kind].includes(kind.value) &&
      (!item.project || ["", item.project].includes(project.value)) &&
      words.every((word) => searchable[index].includes(word)));
    const total = data.memories.length;
    const absent = total ? "Nothing matches." : "None yet. They are distilled from your sessions.";
    showItems(byId("memory-list"), byId("more-memories"), found, absent);
    byId("matches").textContent = total ? `${number(found.length)} of ${number(total)}` : "";
  }
  for (const control of [filter, kind, project]) control.addEventListener("input", update);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === filter || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    filter.focus();
  });
  update();
}

byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? preferred) === "dark" ? "light" : "dark";
});
showTotals();
showCalendar();
showGrowth();
showLoads();
showItems(byId("proposals"), byId("more-proposals"), data.queue, "Nothing is waiting.", 6);
showMemories();
