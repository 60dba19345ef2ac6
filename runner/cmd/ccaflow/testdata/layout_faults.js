// This expression lists what a reader would find broken in a page, with everything unfolded.
(() => {
  const faults = new Set(), {clientWidth} = document.documentElement;

  function checkImage(img) {
    const box = img.getBoundingClientRect();
    if (!img.naturalWidth) return faults.add("figure not drawn: " + img.alt);
    if (!img.checkVisibility({opacityProperty: true, visibilityProperty: true}) ||
      box.width < 100 || box.height < 20 || box.left < 0 || box.left > clientWidth - 100) faults.add("figure not visible: " + img.alt);
    const encoded = img.src.split(";base64,")[1];
    if (!encoded) return;
    // Only a drawing that is part of the page can be measured.
    const source = new TextDecoder().decode(Uint8Array.from(atob(encoded), c => c.charCodeAt(0)));
    const svg = document.body.appendChild(new DOMParser().parseFromString(source, "image/svg+xml").documentElement);
    checkNames(svg);
    svg.remove();
  }

  // A dot is drawn as a stub of line with round ends.
  function checkNames(svg) {
    const dots = [...svg.querySelectorAll("path[stroke-linecap=round]")].flatMap(path =>
      [...path.getAttribute("d").matchAll(/M(\d+) (\d+)/g)].map(([, x, y]) => ({x: +x, y: +y, r: path.getAttribute("stroke-width") / 2})));
    for (const text of svg.querySelectorAll("text:not([transform])")) {
      const {x, y, width, height} = text.getBBox();
      const distance = dot => Math.hypot(Math.max(x - dot.x, 0, dot.x - x - width), Math.max(y - dot.y, 0, dot.y - y - height));
      if (dots.some(dot => distance(dot) < dot.r / 2)) faults.add("a mark covers a name: " + text.textContent);
    }
  }

  // Only words longer than any of a language may be broken.
  function checkWords(cell) {
    const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), range = document.createRange();
    while (texts.nextNode()) {
      for (const word of texts.currentNode.data.matchAll(/\b[A-Za-z0-9]{2,20}\b/g)) {
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        const tops = [...range.getClientRects()].filter(box => box.width > 0).map(box => box.top);
        if (Math.max(...tops) - Math.min(...tops) > 4) faults.add("word broken: " + word[0]);
      }
    }
  }

  function checkTable(table) {
    const holder = table.parentElement, name = table.rows[0].textContent;
    const scrolls = getComputedStyle(holder).overflowX === "auto";
    if (holder.getBoundingClientRect().right > clientWidth + 1 || holder.scrollWidth > holder.clientWidth + 1 && !scrolls) faults.add("table clipped: " + name);
    const headings = [...table.rows[0].cells].map(cell => cell.getBoundingClientRect());
    for (const row of [...table.rows].filter(row => !row.hidden).slice(0, 30)) {
      const boxes = [...row.cells].map(cell => cell.getBoundingClientRect());
      if (boxes.some((box, i) => Math.abs(box.left - headings[i].left) > 1 || i > 0 && box.left < boxes[i - 1].right - 1)) faults.add("row wrapped: " + name);
      for (const cell of row.cells) {
        if (cell.scrollWidth > cell.clientWidth + 1) faults.add("table clipped: " + name);
        checkWords(cell);
      }
    }
  }

  const folded = document.querySelectorAll("details");
  folded.forEach(details => details.open = true);
  if (document.documentElement.scrollWidth > clientWidth) faults.add("the page scrolls sideways");
  document.querySelectorAll("table").forEach(checkTable);
  [...document.images].forEach(checkImage);
  folded.forEach(details => details.open = false);
  return [...faults];
})()
