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

function listExamples({ names, rows }) {
  const [search, list, count, more] = ["search", "examples", "count", "more"].map(
    (id) => document.getElementById(id));
  const texts = rows.map(
    ([id, passage, questions]) => [id, passage.join(""), ...questions].join("\n").toLowerCase());
  let found;

  function example([id, [before, answer, after], questions]) {
    const sides = element("div", ...questions.map(
      (question, at) => element("div", element("small", names[at]), question)));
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
    const words = search.value.toLowerCase().split(/\s+/);
    found = rows.filter((_, at) => words.every((word) => texts[at].includes(word)));
    count.textContent = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
    list.replaceChildren();
    showMore();
  }
  search.addEventListener("input", filter);
  more.addEventListener("click", showMore);
  filter();
}
const data = document.getElementById("rows");
if (data) listExamples(JSON.parse(data.textContent));
