// Draws the profile of the gene typed in the box. Names only ever enter the page as text nodes.
(() => {
  const element = (id) => document.getElementById(id);
  const data = JSON.parse(element("profiles").textContent);
  const [input, status, svg] = ["gene", "status", "profile"].map(element);
  const box = { left: 55, right: 660, top: 10, bottom: 295 };
  const lowered = data.genes.map((gene) => gene.toLowerCase());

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
    // Values travel as whole hundredths; a missing one is null.
    const [fused, spread, ...lines] = data.profiles[row].map((line) =>
      line.map((value) => (value === null ? NaN : value / 100)),
    );
    const upper = fused.map((value, at) => value + spread[at]);
    const lower = fused.map((value, at) => value - spread[at]);
    const reach = Math.max(1, ...[upper, lower, ...lines].flat().filter(Number.isFinite).map(Math.abs));
    const [start, end] = [data.times[0], data.times.at(-1)];
    const x = (time) => box.left + ((time - start) / (end - start)) * (box.right - box.left);
    const y = (value) => box.top + ((reach - value) / (2 * reach)) * (box.bottom - box.top);
    const points = (line) => line.flatMap((v, at) => (isNaN(v) ? [] : [`${x(data.times[at])},${y(v)}`]));

    add("polygon", { points: [...points(upper), ...points(lower).reverse()].join(" "), fill: "#e0e0e0" });
    const styles = [...data.experiments, { name: "fused", colour: "#1a1a1a", width: 3 }];
    [...lines, fused].forEach((line, at) => {
      const { name, colour, dashed, width } = styles[at];
      const pen = { fill: "none", stroke: colour, "stroke-width": width ?? 1.2, "stroke-dasharray": dashed ? "5 3" : "none" };
      add("polyline", { ...pen, points: points(line).join(" "), "data-name": name });
      const height = 20 + 18 * at;
      add("line", { ...pen, x1: box.right + 20, x2: box.right + 45, y1: height, y2: height });
      add("text", { x: box.right + 52, y: height + 4 }, name);
    });
    add("path", { d: `M${box.left} ${box.top}V${box.bottom}H${box.right}`, fill: "none", stroke: "#1a1a1a" });
    const centred = { "text-anchor": "middle" };
    for (const time of ticks(start, end)) add("text", { ...centred, x: x(time), y: box.bottom + 17 }, time);
    for (const value of ticks(-reach, reach)) add("text", { "text-anchor": "end", x: box.left - 6, y: y(value) + 4 }, value);
    add("text", { ...centred, x: (box.left + box.right) / 2, y: 335 }, data.timeLabel);
    add("text", { ...centred, transform: "translate(14 152) rotate(-90)" }, "Expression (SD)");
  }

  function search() {
    const typed = input.value.trim();
    const matches = data.genes.filter((_, row) => lowered[row].includes(typed.toLowerCase()));
    element("genes").replaceChildren(...matches.slice(0, 50).map((gene) => new Option(gene)));
    const whole = data.genes.includes(typed) ? data.genes.indexOf(typed) : lowered.indexOf(typed.toLowerCase());
    const row = whole >= 0 ? whole : data.genes.indexOf(matches[0]);
    svg.replaceChildren();
    status.textContent = row < 0
      ? `No selected gene matches "${typed}".`
      : `${data.genes[row]}: rank ${row + 1} of ${data.genes.length}.`;
    if (row >= 0) draw(row);
  }

  input.addEventListener("input", search);
  search();
})();
