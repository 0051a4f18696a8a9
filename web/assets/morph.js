// Changes a page in place.

/**
 * Makes `old` like `fresh` in place, so that focus, typed text, open folds and scroll positions stay as they are.
 * @param {Node} old
 * @param {Node} fresh
 * @param {boolean} unfolds also opens the folds that are open in `fresh`
 */
export function morph(old, fresh, unfolds) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.matches("[data-keep], [data-draft]")) {
    if (unfolds && fresh.hasAttribute("open")) old.setAttribute("open", "");
    morphAttributes(old, fresh);
    morphChildren(old, fresh, unfolds);
  }
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morphAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

/**
 * Never moves a node that stays, since that would take its focus.
 * @param {Element} old
 * @param {Element} fresh
 * @param {boolean} unfolds
 */
function morphChildren(old, fresh, unfolds) {
  const wanted = [...fresh.childNodes];
  const [oldIds, wantedIds] = [new Set([...old.childNodes].map(idOf)), new Set(wanted.map(idOf))];
  // Only the reply to a form has its refusal, which should stay in view.
  const rest = [...old.childNodes].filter((node) => !(node instanceof Element && node.id === "refusal")).reverse();
  for (const node of wanted) {
    const id = idOf(node);
    /** @param {Node} next */
    const isInTheWay = (next) => (id && oldIds.has(id) ? idOf(next) !== id : !wantedIds.has(idOf(next)));
    while (rest.length > 0 && isInTheWay(rest[rest.length - 1])) rest.pop()?.remove();
    const next = rest.at(-1);
    if (next && idOf(next) === id && next.nodeName === node.nodeName) {
      morph(next, node, unfolds);
      rest.pop();
    } else {
      old.insertBefore(node, next ?? null);
    }
  }
  for (const node of rest) node.remove();
}

/** @param {Node} node */
function idOf(node) {
  return (node instanceof Element && node.getAttribute("id")) || "";
}
