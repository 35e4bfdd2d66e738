
// A chart's read-outs are SVG titles, which browsers show late and not at all on touch. This shows them at once.
{
  const readOut = Object.assign(document.createElement("div"), { className: "read-out", hidden: true });
  document.body.append(readOut);
  for (const title of document.querySelectorAll(".charts .target > title")) {
    title.parentNode.dataset.text = title.textContent;
    title.remove();
  }
  const follow = ({ target, clientX: x, clientY: y }) => {
    readOut.hidden = !target.matches?.(".charts .target");
    if (readOut.hidden) return;
    readOut.textContent = target.dataset.text;
    readOut.style.left = 0;
    const { offsetWidth: width, offsetHeight: height } = readOut;
    readOut.style.left = `${Math.max(0, x + width + 32 < innerWidth ? x + 16 : x - width - 16)}px`;
    readOut.style.top = `${Math.max(0, y + height + 24 < innerHeight ? y + 16 : y - height - 16)}px`;
  };
  addEventListener("pointermove", follow);
  addEventListener("pointerdown", follow);
  addEventListener("scroll", () => (readOut.hidden = true), true);
}
