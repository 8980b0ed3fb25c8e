import {field, h, redraw, show, svg} from './dom.js';

const KINDS = {healthy: 'Healthy', exclude: 'Excluded'};

function lane({name, unit, low, high}) {
  const readings = [...low, ...high].filter((value) => value !== null);
  const least = Math.min(...readings);
  const span = Math.max(...readings) - least || 1;
  const y = (value) => (38 - 36 * (value - least) / span).toFixed(1);
  const line = low.map((value, i) => value === null ? '' : `${i && low[i - 1] !== null ? 'L' : 'M'}${i + 0.5},${y(value)}V${y(high[i])}`);
  return h('div', {class: 'lane'}, h('small', {}, unit ? `${name} (${unit})` : name),
      svg('svg', {viewBox: `0 0 ${low.length} 40`, preserveAspectRatio: 'none'}, svg('path', {d: line.join('')})));
}

const precedes = (a, b) => isNaN(a) || isNaN(b) ? a.slice(0, b.length) < b : Number(a) < Number(b);

/** Gives a band over the buckets from `from` to `to`, of which either may be empty. */
function band(preview, {from, to}, kind, label) {
  const count = preview.from.length;
  const first = preview.to.filter((end) => from && precedes(end, from)).length;
  const after = preview.from.filter((start) => !to || !precedes(to, start.slice(0, isNaN(start) ? to.length : undefined))).length;
  return (from || to) && after > first &&
      h('div', {class: `band ${kind}`, styles: {left: `${100 * first / count}%`, width: `${100 * (after - first) / count}%`}}, h('small', {}, label));
}

function axis({from, to}) {
  return h('div', {class: 'axis'}, [from[0], from[from.length >> 1], to.at(-1)].map((text) => h('small', {}, text)));
}

/** Shows the history with a numbered band for each case. */
export function replayChart(preview, cases) {
  const bands = cases.map((own, i) => band(preview, {from: String(own.onset), to: String(own.last_seen)}, 'case', i + 1));
  return [h('div', {class: 'chart'}, bands, preview.columns.map(lane)), axis(preview)];
}

/** Edits `ranges`, each with one of the `kinds`, a `from` and a `to`. A drag across the chart adds one, and so do the buttons. */
export function rangeChart(preview, ranges, kinds, onChange) {
  const [bands, list] = [h('div'), h('div')];
  const mark = () => show(bands, ranges.map((range) => band(preview, range, range.kind, KINDS[range.kind])));
  const editor = (range, i) => {
    const input = (key) => field(`${KINDS[range.kind]} ${key}`, h('input', {value: range[key], onchange: onChange, oninput: ({target}) => {
      range[key] = target.value;
      mark();
    }}));
    const remove = () => {
      ranges.splice(i, 1);
      draw();
      onChange();
    };
    return h('div', {class: 'range'}, input('from'), input('to'), h('button', {type: 'button', 'aria-label': `Remove range ${i + 1}`, onclick: remove}, 'Remove'));
  };
  const draw = () => {
    mark();
    redraw(list, ranges.map(editor));
  };
  const add = (kind) => () => {
    ranges.push({kind, from: '', to: ''});
    draw();
    list.querySelector('.range:last-child input').focus();
  };
  const marking = h('select', {}, kinds.map((value) => h('option', {value}, KINDS[value])));
  const chart = h('div', {class: 'chart marks'}, bands, preview.columns.map(lane));
  const bucketAt = (event) => {
    const box = chart.getBoundingClientRect();
    return Math.max(0, Math.min(preview.from.length - 1, Math.floor(preview.from.length * (event.clientX - box.left) / box.width)));
  };
  let anchor;
  let dragged;
  chart.addEventListener('pointerdown', (event) => {
    [anchor, dragged] = [bucketAt(event), null];
    chart.setPointerCapture(event.pointerId);
  });
  chart.addEventListener('pointermove', (event) => {
    if (!chart.hasPointerCapture(event.pointerId) || bucketAt(event) === anchor) return;
    if (!dragged) ranges.push(dragged = {kind: marking.value});
    Object.assign(dragged, {from: preview.from[Math.min(anchor, bucketAt(event))], to: preview.to[Math.max(anchor, bucketAt(event))]});
    draw();
  });
  chart.addEventListener('lostpointercapture', () => dragged && onChange());
  draw();
  return [h('div', {class: 'pair narrow'}, field('A drag marks', marking)), chart, axis(preview), list, h('div', {class: 'buttons'},
      kinds.map((kind) => h('button', {type: 'button', onclick: add(kind)}, kind === 'healthy' ? 'Add a healthy range' : 'Add an excluded range')))];
}
