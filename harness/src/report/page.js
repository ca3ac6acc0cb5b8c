for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const key = row => row.cells[heading.cellIndex].textContent;
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const order = (a, b) => sign * (key(a) - key(b) || key(a).localeCompare(key(b)));
    body.append(...[...body.rows].sort(order));
  });
}
