// One trend's graph: its runs, its groups, and the build at each change.
function plotOf(trend) {
  const when = trend.times.map((time) => new Date(1000 * time).toISOString());
  const build = (run) => label(trend.builds.findLast(([first]) => first <= run)[1]);
  const marks = (name, runs, marker) => ({
    name,
    marker,
    mode: "markers",
    x: runs.map((run) => when[run]),
    y: runs.map((run) => trend.values[run]),
    text: runs.map(build),
    hovertemplate: "%{y:.5g} on %{x|%Y-%m-%d %H:%M}<br>%{text}",
  });
  const ends = trend.groups.map((_, index) => (trend.groups[index + 1]?.[0] ?? when.length) - 1);
  const data = [
    marks("run", [...when.keys()], { color: BLUE, size: 4 }),
    {
      name: "group",
      mode: "lines",
      line: { color: "#707a85" },
      hoverinfo: "y",
      x: trend.groups.flatMap(([start], index) => [when[start], when[ends[index]], null]),
      y: trend.groups.flatMap(([, mean]) => [mean, mean, null]),
    },
    marks("only a lower bound", trend.bounded, { color: AMBER, size: 7, symbol: "triangle-up" }),
    ...Object.entries({ regression: RED, progression: GREEN, suspected: AMBER }).map(([kind, color]) =>
      marks(kind, trend.shifts.filter((shift) => shift.kind === kind).map((shift) => shift.start), { color, size: 13, symbol: "circle-open", line: { width: 2 } }),
    ),
    { name: "failed", mode: "markers", marker: { color: RED, symbol: "x" }, hoverinfo: "x", yaxis: "y2", x: trend.failed.map((time) => new Date(1000 * time).toISOString()), y: trend.failed.map(() => 0) },
  ];
  const annotations = trend.shifts.map(({ start }) => ({ x: when[start], y: trend.values[start], text: build(start), ax: -45, ay: 25, arrowwidth: 1, standoff: 7, font: { size: 10 } }));
  const line = { color: AMBER, width: 1, dash: "dot" };
  const shapes = trend.marks.map(({ start }) => ({ type: "line", x0: when[start], x1: when[start], yref: "paper", y0: 0, y1: 1, line }));
  const yaxis2 = { overlaying: "y", range: [-0.03, 1], visible: false };
  return { data: data.filter(({ x }) => x.length), layout: { xaxis: { type: "date" }, yaxis: { title: { text: label(trend.axis) } }, yaxis2, annotations, shapes, height: 320 } };
}

async function showDetail(article, trend) {
  const figure = element("figure");
  const rows = trend.groups.map(([start, mean], index) => [
    new Date(1000 * trend.times[start]).toISOString().slice(0, 16).replace("T", " "),
    trend.builds.findLast(([first]) => first <= start)[1],
    (trend.groups[index + 1]?.[0] ?? trend.times.length) - start,
    +mean.toPrecision(5),
    index ? (100 * (mean / trend.groups[index - 1][1] - 1)).toFixed(2) : "",
  ]);
  article.append(element("h2", {}, trend.name), element("p", { className: "quiet" }, trend.goal), figure);
  article.append(...trend.shifts.map((shift) => element("p", { className: "note" }, shift.text)));
  const marks = trend.marks.map(({ start, text }) => [new Date(1000 * trend.times[start]).toISOString().slice(0, 10), text]);
  if (marks.length) article.append(element("h3", {}, "Changes of the set-up, shown as dotted lines"), table(["From", "What changed"], marks));
  article.append(element("h3", {}, "Groups"), table(["From", "Build", "Runs", trend.axis, "Change [%]"], rows));
  await draw(figure, plotOf(trend));
}
