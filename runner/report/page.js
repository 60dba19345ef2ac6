"use strict";
const collator = new Intl.Collator("en", {numeric: true});
const numberIn = cell => parseFloat(cell.textContent.replaceAll(",", ""));

function addSearch(holder, rows) {
  const input = Object.assign(document.createElement("input"), {type: "search", placeholder: "Find a feature", ariaLabel: "Find a feature"});
  input.addEventListener("input", () => {
    const wanted = input.value.trim().toLowerCase();
    holder.classList.toggle("searched", wanted !== "");
    for (const row of rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
    holder.querySelector(".unmatched").hidden = rows.some(row => !row.hidden);
  });
  holder.querySelector(".rows").before(input);
}

function compareCells(a, b, direction) {
  if (a.matches(".text")) return direction * collator.compare(a.textContent, b.textContent);
  const x = numberIn(a), y = numberIn(b);
  return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : direction * (x - y);
}

function addSorting(table, rows) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => {
      const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach(other => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      table.tBodies[0].append(...rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], direction)));
    });
  });
}

for (const holder of document.querySelectorAll(".searchable")) {
  const table = holder.querySelector("table"), rows = [...table.tBodies[0].rows];
  addSearch(holder, rows);
  addSorting(table, rows);
}
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", () => document.querySelector(link.hash + " > details")?.setAttribute("open", ""));
}
