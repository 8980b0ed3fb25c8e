// Every text reaches the page as a text node, and never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (name === 'styles') Object.assign(node.style, value); // the page's policy forbids the attribute
    else if (value !== false && value != null) node.setAttribute(name, value === true ? '' : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
export const show = (node, ...children) => {
  node.replaceChildren();
  fill(node, {}, children);
};

/** As `show`, but the keyboard's focus stays on the same control, or else on the one that has taken its place. */
export function redraw(node, ...children) {
  const controls = () => [...node.querySelectorAll('a, button:enabled, input, select, [tabindex]')];
  const identity = (control) => `${control.getAttribute('href')} ${control.ariaLabel ?? control.textContent}`;
  const focused = document.activeElement;
  const place = controls().indexOf(focused);
  show(node, ...children);
  if (place < 0) return;
  const now = controls();
  const same = [now[place], ...now].find((control) => control && identity(control) === identity(focused));
  (same ?? now[Math.min(place, now.length - 1)])?.focus({preventScroll: true});
}

export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
export const localTime = (utc) => new Date(utc).toLocaleString([], {dateStyle: 'medium', timeStyle: 'short'});
export const badge = (tone, text) => h('span', {class: `badge ${tone}`}, text);
export const problem = (error) => h('p', {class: 'problem', role: 'alert'}, error.message ?? error);
export const heading = (title, ...actions) => h('div', {class: 'heading'}, h('h1', {}, title), h('div', {class: 'buttons'}, actions));
export const field = (label, input, hint) => h('label', {}, h('span', {}, label), input, hint && h('small', {}, hint));
export const warnings = (list) => list?.length > 0 && h('ul', {class: 'warnings'}, list.map((text) => h('li', {}, text)));

export const choices = (options, chosen, choose) => h('div', {class: 'choices screen'}, Object.entries(options).map(([value, text]) =>
  h('button', {'aria-pressed': String(value === chosen), onclick: () => choose(value)}, text)));

export function table(titles, rows) {
  return h('div', {class: 'scrolls'}, h('table', {},
      h('thead', {}, h('tr', {}, titles.map((title) => h('th', {scope: 'col'}, title)))),
      h('tbody', {}, rows.map((cells) => h('tr', {}, cells.map((cell) => h('td', {}, cell)))))));
}

let toastTimer;
export function toast(text) {
  const node = document.getElementById('toast');
  node.textContent = text;
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.hidden = true, 10000);
}

/**
 * Stays open, with the error, until `submit` succeeds with the form's values. Resolves when it closes. With a `preview`,
 * which gives a node for the values, the person must see that before she can submit. It is asked for as the dialog
 * opens if `previewsFirst`, and else when the fields are filled in.
 */
export function ask({title, text, fields, action, submit, preview, previewsFirst}) {
  const [error, outlook] = [h('div'), h('div')];
  const confirm = h('button', {class: 'primary'});
  let hasSeen = !preview;
  let isBusy = false;
  const label = () => confirm.textContent = hasSeen ? action : 'Show what it would do';
  const act = async () => {
    if (isBusy) return;
    confirm.ariaDisabled = isBusy = true;
    show(error);
    const values = Object.fromEntries(new FormData(form));
    try {
      if (hasSeen) return await submit(values).then(() => dialog.close());
      show(outlook, h('progress', {'aria-label': 'Trying it out'}));
      show(outlook, await preview(values));
      hasSeen = true;
    } catch (failure) {
      if (!hasSeen) show(outlook);
      if (failure.outdatesPreview && preview) show(outlook, await preview(values).catch(problem));
      show(error, problem(failure));
    }
    confirm.ariaDisabled = isBusy = false;
    label();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    act();
  };
  const oninput = ({target}) => {
    if (!preview || previewsFirst || ['note', 'by'].includes(target.name)) return;
    hasSeen = false;
    show(outlook);
    label();
  };
  const form = h('form', {onsubmit, oninput}, h('h2', {}, title), h('p', {class: 'soft'}, text), previewsFirst && outlook, fields, !previewsFirst && outlook, error,
      h('div', {class: 'buttons'}, h('button', {type: 'button', onclick: () => dialog.close()}, 'Cancel'), confirm));
  const dialog = h('dialog', {'aria-label': title}, form);
  document.body.append(dialog);
  label();
  dialog.showModal();
  if (previewsFirst) act();
  return new Promise((resolve) => dialog.addEventListener('close', () => {
    dialog.remove();
    if (document.activeElement === document.body) document.querySelector('main').focus({preventScroll: true});
    resolve();
  }));
}
