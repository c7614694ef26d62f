const names = new Intl.Collator(undefined, { numeric: true });
const PRINTED_COLUMNS = 7;

function sortBy(heading) {
  const column = heading.cellIndex;
  const body = heading.closest("table").tBodies[0];
  const before = heading.getAttribute("aria-sort");
  const sign = (before ? before === "descending" : heading.dataset.best !== "highest") ? 1 : -1;
  const value = (row) => parseFloat(row.cells[column].dataset.value);
  const byText = (a, b) => sign * names.compare(a.cells[column].textContent, b.cells[column].textContent);
  // Gaps stay at the bottom in either direction.
  const byValue = (a, b) => isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
  const rows = [...body.rows];
  body.append(...rows.sort(rows.every((row) => isNaN(value(row))) ? byText : byValue));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

async function handOver(button) {
  const { format, action } = button.dataset;
  const block = button.closest(".table");
  const text = JSON.parse(block.querySelector("script").textContent)[format];
  if (action === "Copy") {
    button.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not allowed");
    setTimeout(() => (button.textContent = `Copy ${format}`), 1500);
    return;
  }
  const link = document.createElement("a");
  const name = block.querySelector("h4").textContent.replace(/[^\p{L}\p{N}]+/gu, "-");
  link.download = `${name}.${format === "CSV" ? "csv" : "tex"}`;
  link.href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  link.click();
}

// Paper cannot scroll, so a wide table is printed in parts, each with the names.
function cutForPaper(table) {
  const count = table.rows[0].cells.length - 1;
  const size = Math.ceil(count / Math.ceil(count / PRINTED_COLUMNS));
  for (let first = 1; first <= count; first += size) {
    const part = table.cloneNode(true);
    part.className = "on-paper";
    for (const row of part.rows) {
      [...row.cells].forEach((cell, index) => index && (index < first || index >= first + size) && cell.remove());
    }
    table.before(part);
  }
  table.classList.add("is-cut");
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest("table.sortable thead th");
  if (heading) sortBy(heading);
  if (target.dataset.format) handOver(target);
  if (target.matches("tbody th a")) document.querySelector(target.hash).open = true;
});
addEventListener("beforeprint", () => {
  document.querySelectorAll("table.sortable:not(.is-cut)").forEach(cutForPaper);
  for (const details of document.querySelectorAll("details:not([open])")) details.open = details.dataset.opened = true;
});
addEventListener("afterprint", () => {
  for (const part of document.querySelectorAll(".on-paper")) part.remove();
  for (const table of document.querySelectorAll(".is-cut")) table.classList.remove("is-cut");
  for (const details of document.querySelectorAll("[data-opened]")) details.open = !delete details.dataset.opened;
});

