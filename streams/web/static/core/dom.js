// Build elements. A string only ever becomes text, so no review can become markup.

/** h("a.button.small", { href, onclick }, "Open"). Children that are false or null are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. If the keyboard's focus was among them, it stays there. */
export function fill(element, ...children) {
  const restoreFocus = holdFocus(element);
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  restoreFocus();
  return element;
}

const CONTROLS = "a[href], button, input, select, textarea, summary, [tabindex]";
const nameOf = (control) =>
  control.tagName + (control.ariaLabel || control.name || control.textContent);

/**
 * Note which control within an element has the focus, and return a function to call after a redraw.
 * That focuses the nearest control of the same name or, if there is none, the one now in its place.
 */
export function holdFocus(within) {
  const held = document.activeElement;
  if (held === within || !within.contains(held)) return () => {};
  const place = [...within.querySelectorAll(CONTROLS)].indexOf(held);
  return () => {
    const nearestFirst = [...within.querySelectorAll(CONTROLS)]
      .map((control, at) => ({ control, distance: Math.abs(at - place) }))
      .sort((a, b) => a.distance - b.distance)
      .map(({ control }) => control);
    const twins = nearestFirst.filter((control) => nameOf(control) === nameOf(held));
    // A control that is gone, hidden or disabled refuses the focus, and the next is tried.
    for (const control of [held, ...twins, ...nearestFirst]) {
      control.focus({ preventScroll: true });
      if (document.activeElement === control) return;
    }
  };
}

const ICONS = {
  overview: "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z",
  alert: "M12 4 3 20h18zM12 10v4.5M12 17.2v.1",
  lexicon: "M5 5a2 2 0 0 1 2-2h12v15H7a2 2 0 0 0-2 2zM5 20a1.5 1.5 0 0 0 1.5 1H19M9 8h6",
  user: "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8zM4.5 20.5a7.5 6 0 0 1 15 0",
  add: "M12 16V4M7 9l5-5 5 5M4 15v5h16v-5",
  theme: "M12 3a9 9 0 1 0 9 9 7 7 0 0 1-9-9z",
  menu: "M4 7h16M4 12h16M4 17h16",
  close: "M6 6l12 12M18 6 6 18",
  check: "M5 12.5 10 17.5 19 7",
  quote: "M4 5h16v11H10l-4 4v-4H4z",
  chart: "M4 4v16h16M8 15l4-5 3 3 5-6",
  search: "M10.5 17a6.5 6.5 0 1 0 0-13 6.5 6.5 0 0 0 0 13zM15.5 15.5 20 20",
  filter: "M4 6h16M7 12h10M10 18h4",
  compare: "M4 8h14M15 4.5 18.5 8 15 11.5M20 16H6M9 12.5 5.5 16 9 19.5",
  download: "M12 4v12M7 11l5 5 5-5M4 20h16",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
};

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  svg.appendChild(make("path")).setAttribute("d", ICONS[name]);
  return svg;
}
