for (const heading of document.querySelectorAll("table.sortable thead th")) {
  heading.addEventListener("click", () => {
    const column = heading.cellIndex;
    const body = heading.closest("table").tBodies[0];
    const before = heading.getAttribute("aria-sort");
    const sign = (before ? before === "descending" : column === 0) ? 1 : -1;
    const value = (row) => parseFloat(row.cells[column].dataset.value);
    const compare = (a, b) => {
      if (column === 0) return sign * a.cells[0].textContent.localeCompare(b.cells[0].textContent);
      // Gaps stay at the bottom in either direction.
      return isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
    };
    body.append(...[...body.rows].sort(compare));
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  });
}
