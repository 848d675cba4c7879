/* Written by `qgbench leaderboard build` (layout 4). Changes here will be lost. */
"use strict";

// The address holds the protocol and the sort, so Back, a reload and a shared link all keep them.
const box = document.getElementById("protocol");
const firstOrder = new Map(
  [...document.querySelectorAll("tbody")].map((body) => [body, [...body.rows]]));
const choices = () => new URLSearchParams(location.hash.slice(1));

function choose(changes) {
  const chosen = choices();
  for (const [name, value] of Object.entries(changes)) chosen.set(name, value);
  history.replaceState(null, "", `#${chosen}`);
  showChoices();
}

function showChoices() {
  const chosen = choices();
  if (box) showProtocol(chosen.get("protocol"));
  for (const table of document.querySelectorAll("table")) {
    sort(table, chosen.get("sort"), chosen.get("order") === "ascending");
  }
  for (const link of document.querySelectorAll("a")) link.hash = location.hash;
}

function showProtocol(name) {
  box.value = name;
  if (!box.value) box.selectedIndex = 0;
  for (const part of document.querySelectorAll("[data-protocol]")) {
    part.hidden = part.dataset.protocol !== box.value;
  }
}

// A table without that column keeps its first order. A cell without a number stays last.
function sort(table, column, ascending) {
  const headings = [...table.tHead.rows[0].cells];
  const heading = headings.find((each) => each.textContent === column);
  const body = table.tBodies[0];
  const rows = [...firstOrder.get(body)];
  for (const each of headings) each.removeAttribute("aria-sort");
  if (heading) {
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const sign = ascending ? 1 : -1;
    const text = (row) => {
      const cell = row.cells[heading.cellIndex];
      return (cell.querySelector("summary") ?? cell).textContent;
    };
    const number = (row) => parseFloat(text(row).replace(/^p [<=] |,(?=\d{3})/g, ""));
    const byNumber = (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b));
    const byText = (a, b) => sign * text(a).localeCompare(text(b));
    rows.sort(heading.classList.contains("number") ? byNumber : byText);
  }
  body.append(...rows);
}

// The first click puts the best first, and the next turns the order round.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const before = heading.getAttribute("aria-sort");
    const highestFirst = heading.matches(".number:not(.lowest-first)");
    const descending = before ? before === "ascending" : highestFirst;
    choose({ sort: heading.textContent, order: descending ? "descending" : "ascending" });
  });
}
box?.addEventListener("change", () => choose({ protocol: box.value }));
addEventListener("hashchange", showChoices);
addEventListener("pageshow", showChoices);
showChoices();
