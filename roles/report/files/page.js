// Filtering, sorting, paging and drawing. Each page adds `plotOf(detail)` and `showDetail(article, detail)`.
// Users' text reaches the document as text nodes only.
"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const loaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve)); // Plotly comes last.
const label = (text) => String(text).replace(/[&<>]/g, (sign) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[sign]);
const [BLUE, RED, GREEN, AMBER] = ["#1f6fb5", "#d23c32", "#2f8a4c", "#b7791f"];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function table(header, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, String(cell ?? ""))));
  const body = element("tbody");
  for (const row of rows) body.append(line("td", row));
  return element("div", { className: "scroll" }, element("table", {}, element("thead", {}, line("th", header)), body));
}

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const inflate = (bytes) => new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
const packs = all("script[data-size]");

async function detail(index) {
  const size = packs[0].dataset.size;
  const pack = packs[Math.floor(index / size)];
  return pack && (await (pack.unpacked ??= inflate(bytesOf(pack.textContent)).json()))[index % size];
}

async function draw(figure, plot) {
  await loaded;
  const { data, layout } = await plot;
  const axis = { gridcolor: "#8883", zerolinecolor: "#8886", automargin: true };
  const look = {
    height: 380,
    margin: { t: 10, r: 15, b: 10, l: 10 },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
    font: { family: "system-ui, sans-serif", size: 12, color: getComputedStyle(document.body).color },
    hoverlabel: { namelength: -1 },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
  const buttons = [["toImage", "zoom2d", "pan2d", "autoScale2d", "resetScale2d"]];
  const config = { responsive: true, displaylogo: false, modeBarButtons: buttons };
  const area = figure.appendChild(element("div", { style: `height: ${look.height}px` }));
  await Plotly.newPlot(area, data, look, config);
}

const drawOnce = (figure) => (figure.drawn ??= draw(figure, detail(figure.dataset.detail).then(plotOf)));
const inView = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawOnce(entry.target)),
  { rootMargin: "300px" },
);

// A list shows a page of the items that have every word of the filter, and none of the words that start with "-".
class List {
  constructor(box) {
    this.box = box;
    this.items = [...box.children];
    this.limit = Number(box.dataset.page);
    this.more = element("p", { className: "more" });
    (box.closest(".scroll") ?? box).after(this.more);
  }

  wordsOf(item) {
    const parts = item.cells ? [...item.cells].map((cell) => `${cell.textContent} ${cell.className}`) : [item.firstChild.textContent];
    const text = item.tagName === "LI" ? item.textContent : parts.join(" ");
    return (item.words ??= `${text} ${item.dataset.words ?? ""} ${this.box.dataset.words ?? ""}`.toLowerCase());
  }

  show() {
    const wanted = filter.value.toLowerCase().split(/\s+/).filter((word) => word && word !== "-");
    const has = (item, word) => (word[0] === "-" ? !has(item, word.slice(1)) : this.wordsOf(item).includes(word));
    const matching = this.items.filter((item) => wanted.every((word) => has(item, word)));
    const shown = new Set(matching.slice(0, this.limit));
    for (const item of this.items) {
      if (item.hidden === shown.has(item)) item.hidden = !shown.has(item);
      if (item.tagName === "FIGURE" && !item.hidden) inView.observe(item);
    }
    const extend = () => ((this.limit *= 4), this.show());
    this.more.replaceChildren(shown.size < this.items.length ? `${shown.size} of ${matching.length} shown${wanted.length ? ", as filtered" : ""}. ` : "");
    if (shown.size < matching.length) this.more.append(element("button", { onclick: extend }, "Show more"));
  }

  sort(head) {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of head.parentNode.cells) other.ariaSort = other !== head ? null : sign > 0 ? "ascending" : "descending";
    const numeric = head.className === "n";
    const order = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const keyed = this.items.map((row) => {
      const cell = row.cells[head.cellIndex];
      return { row, key: numeric ? cell.dataset.n : cell.textContent || undefined };
    });
    keyed.sort((a, b) => (a.key === undefined) - (b.key === undefined) || sign * order(a.key, b.key) || 0);
    this.items = keyed.map(({ row }) => row);
    this.box.replaceChildren();
    for (const row of this.items) this.box.append(row);
    this.show();
  }
}

const filter = document.getElementById("filter");
const dialog = document.querySelector("dialog");
const lists = all("[data-page]").map((box) => new List(box));
filter.oninput = () => lists.forEach((list) => list.show());
for (const list of lists) {
  list.show();
  if (list.box.tagName === "TBODY") for (const head of all("th", list.box.parentNode)) head.onclick = () => list.sort(head);
}
all("main h2").forEach((title, index) => {
  title.id = `section-${index}`;
  filter.parentNode.append(element("a", { href: `#${title.id}` }, title.textContent));
});

// The address names the open test, so that it can be sent to someone.
async function openNamed() {
  const index = /^#test-(\d+)$/.exec(location.hash)?.[1];
  const found = index && (await detail(index));
  if (!found?.name) return dialog.close();
  const article = element("article");
  dialog.querySelector("article").replaceWith(article);
  if (!dialog.open) dialog.showModal();
  await showDetail(article, found);
}
addEventListener("hashchange", openNamed);
dialog.onclose = () => location.hash.startsWith("#test-") && history.replaceState(null, "", "#closed");
loaded.then(openNamed);
