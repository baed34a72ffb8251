// Keyboard shortcuts.

const steps = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

// The grid's cells are reached by arrow keys, from a task's name, so that Tab does not stop at thousands of them.
function moveInGrid(event) {
  const cell = event.target.closest(".grid th, .grid td");
  const step = steps[event.key];
  // With a modifier, an arrow is the browser's: Back, Forward or a selection.
  if (!cell || !step || event.altKey || event.metaKey || event.ctrlKey || event.shiftKey) return;
  const rows = cell.closest("table").rows;
  const columns = rows[0].cells.length;
  let [row, column] = [cell.parentElement.rowIndex + step[0], cell.cellIndex + step[1]];
  for (; rows[row] && column >= 0 && column < columns; row += step[0], column += step[1]) {
    const link = rows[row].cells[column]?.querySelector("a");
    if (link) {
      event.preventDefault();
      link.focus({ preventScroll: true });
      link.scrollIntoView({ block: "nearest", inline: "nearest" });
      return;
    }
  }
}

function focusSearch(event) {
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || !search || event.target.matches("input[type=search], select")) return;
  event.preventDefault();
  search.focus();
  search.select();
}

addEventListener("keydown", moveInGrid);
addEventListener("keypress", focusSearch);
