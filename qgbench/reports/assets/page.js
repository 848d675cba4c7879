"use strict";

const protocol = document.getElementById("protocol");
function showProtocol() {
  for (const part of document.querySelectorAll("[data-protocol]")) {
    part.hidden = part.dataset.protocol !== protocol.value;
  }
}
protocol.addEventListener("change", showProtocol);
showProtocol();

// Numbers sort largest first, text from A. A cell without a number stays last either way.
function sortBy(heading) {
  const numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const sign = (before ? before === "ascending" : numeric) ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((a, b) => {
    if (!numeric) return sign * text(a).localeCompare(text(b));
    const [x, y] = [a, b].map((row) => parseFloat(text(row)));
    return isNaN(x) - isNaN(y) || sign * (x - y);
  }));
}
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

// Strings are appended as text, never as markup.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function listExamples({ names, metrics, rows }) {
  const get = (id) => document.getElementById(id);
  const [list, more] = [get("examples"), get("more")];
  const texts = rows.map(([id, passage, reference, questions]) =>
    [id, passage.join(""), reference, ...questions].join("\n").toLowerCase());
  let found;

  function example([id, [before, answer, after], reference, questions, scores]) {
    const sides = element("div", ...questions.map((question, at) => {
      const own = element("small", scores[at].map((n, k) => `${metrics[k]} ${n}`).join(" · "));
      own.className = "scores";
      return element("div", element("small", names[at]), question, own);
    }));
    if (reference) sides.prepend(element("div", element("small", "reference"), reference));
    sides.className = "questions";
    const passage = element("p", before, answer && element("mark", answer), after);
    return element("article", element("small", id), passage, sides);
  }
  function showMore() {
    const shown = list.children.length;
    list.append(...found.slice(shown, shown + 25).map(example));
    more.hidden = list.children.length === found.length;
  }
  function filter() {
    const words = get("search").value.toLowerCase().split(/\s+/);
    const [metric, system] = ["metric", "system"].map((id) => get(id).selectedIndex);
    const [least, most] = ["least", "most"].map((id) => get(id).valueAsNumber);
    const [group, order] = [get("group").value, Number(get("order").value)];
    // After the systems, the list has each one's difference from the first.
    const value = ([, , , , scores]) => system < names.length
      ? scores[system][metric]
      : scores[system - names.length + 1][metric] - scores[0][metric];
    found = rows.filter((row, at) => words.every((word) => texts[at].includes(word))
      && (!group || row[5].includes(group)) && !(value(row) < least || value(row) > most));
    found.sort((a, b) => order * (value(a) - value(b)));
    get("count").textContent =
      `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
    list.replaceChildren();
    showMore();
  }
  for (const line of document.querySelectorAll(".controls")) line.addEventListener("input", filter);
  more.addEventListener("click", showMore);
  filter();
}
const data = document.getElementById("rows");
if (data) listExamples(JSON.parse(data.textContent));
