// One test's details and graphs, drawn from its stored result.
const PRINTED = { graphs: 48, tests: 100 };
const count = (value) => value?.toLocaleString("en");
const digits = (value) => (value == null ? "missing" : value.toLocaleString("en", { maximumSignificantDigits: 5 }));
const usable = (test, key) => test.results.findLast((result) => result[key]?.length && result.status !== "failed");

// A load is in frames a second, or in the transactions of the test's first rate.
function loadUnit(result) {
  const unit = result.metrics.find((metric) => /[^b]ps$/.test(metric.unit))?.unit ?? "pps";
  return unit === "pps" ? { name: "Mpps", size: 1e6 } : { name: `k${unit}`, size: 1e3 };
}

// HdrHistogram's compressed form: a header, then zig-zag varints, of which a negative one is a run of empty buckets.
async function buckets(encoded) {
  const view = new DataView(await inflate(bytesOf(encoded).subarray(8)).arrayBuffer());
  const half = 2 ** (Math.ceil(Math.log2(2 * 10 ** view.getInt32(12))) - 1);
  const lowest = 2 ** Math.floor(Math.log2(Number(view.getBigInt64(16))));
  const found = [];
  for (let at = 40, index = 0; at < 40 + view.getInt32(4); ) {
    let coded = 0;
    for (let weight = 1, more = true; more; weight *= 128) {
      coded += (view.getUint8(at) & 127) * weight;
      more = view.getUint8(at++) > 127;
    }
    const doublings = Math.max(0, Math.floor(index / half) - 1);
    if (coded % 2 === 0 && coded) found.push([(index - doublings * half) * 2 ** doublings * lowest, coded / 2]);
    index += coded % 2 ? (coded + 1) / 2 : 1;
  }
  return found;
}

const plots = {
  async latency(result) {
    const loads = [...new Set(result.latency.map((row) => row.percent))];
    const data = await Promise.all(
      result.latency.map(async (row) => {
        const found = row.histogram ? await buckets(row.histogram) : [];
        const total = found.reduce((sum, [, frames]) => sum + frames, 0);
        let below = 0;
        const shares = found.map(([, frames]) => (below += frames) / total);
        return {
          x: shares.map((share) => 1 / Math.max(1 - share, 1 / total)),
          y: found.map(([ns]) => ns / 1000),
          customdata: shares.map((share) => 100 * share),
          hovertemplate: "%{customdata:.3f}% within %{y} µs",
          name: label(`${row.percent}% load, direction ${row.direction}${total ? "" : ": missing"}`),
          mode: "lines",
          line: { shape: "vh", color: [BLUE, GREEN, AMBER, RED][loads.indexOf(row.percent) % 4], dash: row.direction ? "dot" : "solid" },
        };
      }),
    );
    const ticks = { tickvals: [1, 2, 10, 100, 1e3, 1e4, 1e5], ticktext: ["0", "50", "90", "99", "99.9", "99.99", "99.999"] };
    return { data, layout: { xaxis: { title: { text: "Percentile" }, type: "log", ...ticks }, yaxis: { title: { text: "One-way latency [µs]" }, rangemode: "tozero" } } };
  },

  estimates(result) {
    const unit = loadUnit(result);
    const line = (deviations) => ({
      x: result.estimates.map((each) => each.elapsed_s),
      y: result.estimates.map((each) => (each.critical_load_pps + deviations * each.stdev_pps) / unit.size),
      mode: "lines",
      line: { color: BLUE, width: deviations ? 0 : 2 },
    });
    const data = [{ ...line(-2), showlegend: false }, { ...line(2), name: "± 2 deviations", fill: "tonexty", fillcolor: "#1f6fb533" }, { ...line(0), name: "estimate" }];
    // The first estimates are wild, and would hide how the later ones settle.
    const settled = data.slice(0, 2).flatMap(({ y }) => y.slice(y.length / 10));
    const range = [settled.reduce((a, b) => Math.min(a, b)), settled.reduce((a, b) => Math.max(a, b))];
    return { data, layout: { xaxis: { title: { text: "Time in trials [s]" } }, yaxis: { title: { text: label(`Critical load [${unit.name}]`) }, range } } };
  },

  trials(result) {
    const unit = loadUnit(result);
    const loss = (trial) => (trial.offered + trial.unsent - trial.forwarded) / (trial.offered + trial.unsent || 1);
    const floor = 10 ** Math.floor(Math.log10(result.trials.map(loss).reduce((least, each) => (each > 0 ? Math.min(least, each) : least), 0.01)) - 1);
    const longest = result.trials.reduce((most, trial) => Math.max(most, trial.duration_s), 0);
    const kind = (trial) => (trial.unsent ? 2 : loss(trial) > 0 ? 1 : 0);
    const data = [["no loss", GREEN], ["loss", RED], ["not all sent", AMBER]].map(([name, color], index) => {
      const trials = result.trials.filter((trial) => kind(trial) === index);
      return {
        name,
        mode: "markers",
        x: trials.map((trial) => trial.load_pps / unit.size),
        y: trials.map((trial) => Math.max(loss(trial), floor)),
        text: trials.map((trial) => `${trial.actual_s.toFixed(2)} s, lost ${count(trial.offered - trial.forwarded)} of ${count(trial.offered)}`),
        hovertemplate: "%{x:.5g}: %{text}",
        marker: { color, opacity: 0.7, size: trials.map((trial) => (trial.duration_s < longest ? 6 : 10)) },
      };
    });
    Object.entries(result.goals ?? {}).forEach(([name, goal], index) => {
      const x = [goal.lower_pps / unit.size, goal.lower_pps / unit.size];
      const line = { color: BLUE, width: 1, dash: index ? "dash" : "solid" };
      if (goal.lower_pps) data.push({ name: label(`${name.toUpperCase()} lower bound`), mode: "lines", x, y: [floor, 1], line });
    });
    const tickvals = Array.from({ length: 1 - Math.round(Math.log10(floor)) }, (_, power) => floor * 10 ** power);
    const ticktext = tickvals.map((ratio, index) => (index ? `${+(100 * ratio).toPrecision(1)}%` : "0"));
    // A search begins at the maximum load, which would squeeze the trials that matter into a corner.
    const loads = result.trials.map((trial) => trial.load_pps / unit.size).sort((a, b) => a - b);
    const near = loads.filter((load) => Math.abs(Math.log(load / loads[loads.length >> 1])) < 0.4);
    const far = loads.length - near.length;
    const margin = (near.at(-1) - near[0]) / 20 || near[0] / 20;
    const text = label(`Load [${unit.name}]${far ? `; ${far} of ${loads.length} trials lie further out` : ""}`);
    const xaxis = { title: { text }, range: [near[0] - margin, near.at(-1) + margin] };
    return { data, layout: { xaxis, yaxis: { title: { text: "Loss ratio" }, type: "log", tickvals, ticktext } } };
  },
};

async function plotOf(plot) {
  return plot.draw ? plots[plot.draw](usable(await detail(plot.test), plot.draw)) : plot;
}

function folded(title, content) {
  const text = typeof content === "string" ? content : JSON.stringify(content, null, 1).replace(/\n {2,}/g, " ");
  return element("details", {}, element("summary", {}, title), content instanceof Node ? content : element("pre", { className: /.{130}/.test(text) ? "wide" : "" }, text));
}

const KNOWN = "format identity rehearsal started ended status message headline metrics trials other_trials goals estimates latency duts environment builds min_load_pps max_load_pps".split(" ");
const CAPTIONS = { trials: "Loss against load; large marks are full-length trials", latency: "Latency percentiles", estimates: "Convergence" };

async function showDetail(article, test, chosen = 0) {
  const result = test.results[chosen];
  const unit = loadUnit(result);
  const load = (pps) => (pps == null ? "none" : digits(pps / unit.size));
  const add = (tag, text, className = "") => article.append(element(tag, { className }, text));
  article.replaceChildren(element("h2", {}, test.name));
  if (test.results.length > 1) {
    const options = test.results.map((each, index) => new Option(`${index + 1} of ${test.results.length}: ${each.headline.slice(0, 110)}`, index, false, index === chosen));
    article.append(element("select", { ariaLabel: "Repeat", onchange: (event) => showDetail(article, test, +event.target.value) }, ...options));
  }
  add("p", result.headline, `note ${result.status}`);
  const range = result.max_load_pps ? ` Loads from ${load(result.min_load_pps)} to ${load(result.max_load_pps)} ${unit.name}.` : "";
  const seconds = Math.round((new Date(result.ended) - new Date(result.started)) / 1000);
  add("p", `${result.started.slice(0, 19).replace("T", " ")} UTC, ${seconds} s. ${test.method}${range}`, "quiet");
  const figures = Object.keys(CAPTIONS).filter((key) => result[key]?.length).map((key) => [key, element("figure", {}, element("figcaption", {}, CAPTIONS[key]))]);
  article.append(element("div", { className: "graphs" }, ...figures.map(([, figure]) => figure)));

  if (result.goals) {
    add("h3", `Bounds [${unit.name}]`);
    const rows = Object.entries(result.goals).map(([name, goal]) => [name.toUpperCase(), ...[goal.lower_pps, goal.upper_pps, goal.throughput_pps].map(load), goal.regular ? "yes" : "no"]);
    article.append(table(["Goal", "Lower", "Upper", "Conditional throughput", "Regular"], rows));
  }
  if (result.latency?.length) {
    add("h3", "Latency [µs]");
    const names = Object.keys(result.latency[0].us);
    const rows = result.latency.map((row) => [`${row.percent}%`, load(row.load_pps), row.direction, `${row.received ?? "?"} of ${row.sent ?? "?"}`, ...names.map((name) => digits(row.us[name]))]);
    article.append(table(["Share", `Load [${unit.name}]`, "Direction", "Frames", ...names], rows));
  }
  const metrics = result.metrics.map((each) => [each.name, Object.values(each.labels).join(" "), digits(each.value), each.stdev == null ? "" : digits(each.stdev), each.unit, each.limit]);
  if (metrics.length) article.append(folded("Metrics", table(["Metric", "Of", "Value", "Deviation", "Unit", "Limited by"], metrics)));
  const trials = [...result.trials, ...result.other_trials].map((trial) => [
    load(trial.load_pps),
    trial.actual_s.toFixed(2) + (trial.stopped_early ? ` of ${trial.duration_s}` : ""),
    ...[trial.offered, trial.forwarded, trial.offered - trial.forwarded, trial.unsent].map(count),
    trial.purpose,
  ]);
  if (trials.length) article.append(folded("Trials", table([`Load [${unit.name}]`, "Seconds", "Offered", "Forwarded", "Lost", "Not sent", "Purpose"], trials)));
  for (const [key, value] of Object.entries(result)) if (!KNOWN.includes(key)) article.append(folded(key[0].toUpperCase() + key.slice(1), value));
  for (const [host, dut] of Object.entries(result.duts)) {
    add("h3", `${host} ${dut.build ?? ""}`);
    for (const proof of dut.proofs) {
      const bounds = ["least", "most"].filter((end) => proof[`at_${end}`] != null).map((end) => `at ${end} ${count(proof[`at_${end}`])}`);
      add("p", `Proof, ${proof.what}: ${count(proof.value)} (${bounds.join(", ")} needed)`);
    }
    article.append(...Object.entries({ ...dut.config, ...dut.details }).map(([name, text]) => folded(name, text)));
  }
  await Promise.all(figures.map(([key, figure]) => draw(figure, plots[key](result))));
}

// Paper has no filter and nothing to click, so all is laid out, up to what a reader could use.
async function preparePrint() {
  for (const list of lists) {
    list.limit = list.box.className === "graphs" ? PRINTED.graphs : Infinity;
    list.show();
  }
  await Promise.all(all("main figure:not([hidden])").map(drawOnce));
  const main = document.querySelector("main");
  const tests = Number(document.querySelector("[data-tests]").dataset.tests);
  if (tests > PRINTED.tests) main.append(element("p", {}, "Each test's trials and configuration are in report.html."));
  for (let index = 0; index < tests && tests <= PRINTED.tests; index++) await showDetail(main.appendChild(element("article")), await detail(index));
  for (const fold of all("details")) fold.hidden = !(fold.open = !fold.querySelector(".scroll"));
}
