// Draws the profile of the gene typed in the box. Names only ever enter the page as text nodes.
(() => {
  const element = (id) => document.getElementById(id);
  const data = JSON.parse(element("profiles").textContent);
  const [input, status, svg] = ["gene", "status", "profile"].map(element);
  const box = { left: 55, right: 660, top: 10, bottom: 295 };
  const lowered = data.genes.map((gene) => gene.toLowerCase());
  const values = new DataView(Uint8Array.from(atob(data.values), (byte) => byte.charCodeAt(0)).buffer);
  const times = data.traces.flatMap((trace) => trace.times);
  const range = (numbers) => numbers.reduce(([a, b], n) => [Math.min(a, n), Math.max(b, n)], [Infinity, -Infinity]);

  function add(tag, attributes, text) {
    const node = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    if (text !== undefined) node.textContent = text;
    svg.append(node);
  }

  function ticks(low, high) {
    const power = 10 ** Math.floor(Math.log10((high - low) / 4));
    const step = [1, 2, 5, 10].map((n) => n * power).find((size) => (high - low) / size <= 8);
    const first = Math.ceil(low / step);
    const count = Math.floor(high / step) - first + 1;
    return Array.from({ length: count }, (_, n) => Number(((first + n) * step).toPrecision(10)));
  }

  function draw(row) {
    // Values travel as 16-bit hundredths, gene after gene; the lowest number marks a gap.
    let offset = row * times.length;
    const lines = data.traces.map((trace) =>
      trace.times.flatMap((time) => {
        const value = values.getInt16(2 * offset++, true);
        return value === -32768 ? [] : [[time, value / 100]];
      }),
    );
    const [start, end] = range(times);
    const [least, most] = range(lines.flat().map(([, value]) => value));
    const margin = Math.max(0.05 * (most - least), 0.25);
    const [low, high] = least <= most ? [least - margin, most + margin] : [0, 1];
    const x = (time) => box.left + ((time - start) / (end - start)) * (box.right - box.left);
    const y = (value) => box.top + ((high - value) / (high - low)) * (box.bottom - box.top);

    let height = 2;
    data.traces.forEach(({ name, colour, kind }, at) => {
      const points = lines[at].map(([time, value]) => [x(time), y(value)]);
      if (kind === "band") return add("polygon", { points: points.join(" "), fill: colour });
      if (kind === "dots") return points.forEach(([cx, cy]) => add("circle", { cx, cy, r: 3, fill: colour, opacity: 0.6 }));
      const pen = { fill: "none", stroke: colour, "stroke-width": kind === "bold" ? 3 : 1.4, "stroke-dasharray": kind === "dashed" ? "5 3" : "none" };
      add("polyline", { ...pen, points: points.join(" "), "data-name": name });
      height += 18;
      add("line", { ...pen, x1: box.right + 20, x2: box.right + 45, y1: height, y2: height });
      add("text", { x: box.right + 52, y: height + 4 }, name);
    });
    add("path", { d: `M${box.left} ${box.top}V${box.bottom}H${box.right}`, fill: "none", stroke: "#1a1a1a" });
    const centred = { "text-anchor": "middle" };
    for (const time of ticks(start, end)) add("text", { ...centred, x: x(time), y: box.bottom + 17 }, time);
    for (const value of ticks(low, high)) add("text", { "text-anchor": "end", x: box.left - 6, y: y(value) + 4 }, value);
    add("text", { ...centred, x: (box.left + box.right) / 2, y: 335 }, data.labels[0]);
    add("text", { ...centred, transform: "translate(14 152) rotate(-90)" }, data.labels[1]);
  }

  function search() {
    const typed = input.value.trim();
    const matches = data.genes.filter((_, row) => lowered[row].includes(typed.toLowerCase()));
    element("genes").replaceChildren(...matches.slice(0, 50).map((gene) => new Option(gene)));
    const whole = data.genes.includes(typed) ? data.genes.indexOf(typed) : lowered.indexOf(typed.toLowerCase());
    const row = whole >= 0 ? whole : data.genes.indexOf(matches[0]);
    svg.replaceChildren();
    status.textContent = row < 0
      ? `No ${data.among} matches "${typed}".`
      : `${data.genes[row]}: ${data.remarks[row]}.`;
    if (row >= 0) draw(row);
  }

  input.addEventListener("input", search);
  search();
})();
