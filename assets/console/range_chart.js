import {h, svg} from './dom.js';

function lane({name, unit, low, high}) {
  const readings = [...low, ...high].filter((value) => value !== null);
  const least = Math.min(...readings);
  const span = Math.max(...readings) - least || 1;
  const y = (value) => (38 - 36 * (value - least) / span).toFixed(1);
  const line = low.map((value, i) => value === null ? '' : `${i && low[i - 1] !== null ? 'L' : 'M'}${i + 0.5},${y(value)}V${y(high[i])}`);
  return h('div', {class: 'lane'}, h('small', {}, unit ? `${name} (${unit})` : name),
      svg('svg', {viewBox: `0 0 ${low.length} 40`, preserveAspectRatio: 'none'}, svg('path', {d: line.join('')})));
}

/** A drag across it fills the two inputs, and typing in them moves its band. */
export function rangeChart(preview, fromInput, toInput) {
  const count = preview.from.length;
  const band = h('div', {class: 'band', hidden: true}, h('small', {}, 'Healthy'));
  const chart = h('div', {class: 'chart'}, band, preview.columns.map(lane));
  const precedes = (a, b) => isNaN(a) || isNaN(b) ? a.slice(0, b.length) < b : Number(a) < Number(b);
  const mark = () => {
    const first = preview.to.filter((end) => fromInput.value && precedes(end, fromInput.value)).length;
    const after = preview.from.filter((start) => !toInput.value || !precedes(toInput.value, start.slice(0, isNaN(start) ? toInput.value.length : undefined))).length;
    band.hidden = (!fromInput.value && !toInput.value) || after <= first;
    Object.assign(band.style, {left: `${100 * first / count}%`, width: `${100 * (after - first) / count}%`});
  };
  const bucketAt = (event) => {
    const box = chart.getBoundingClientRect();
    return Math.max(0, Math.min(count - 1, Math.floor(count * (event.clientX - box.left) / box.width)));
  };
  let anchor;
  chart.addEventListener('pointerdown', (event) => {
    anchor = bucketAt(event);
    chart.setPointerCapture(event.pointerId);
    fromInput.value = toInput.value = '';
    mark();
  });
  chart.addEventListener('pointermove', (event) => {
    if (!chart.hasPointerCapture(event.pointerId) || bucketAt(event) === anchor) return;
    fromInput.value = preview.from[Math.min(anchor, bucketAt(event))];
    toInput.value = preview.to[Math.max(anchor, bucketAt(event))];
    mark();
  });
  for (const input of [fromInput, toInput]) input.addEventListener('input', mark);
  mark();
  const ticks = [preview.from[0], preview.from[count >> 1], preview.to[count - 1]];
  return [chart, h('div', {class: 'axis'}, ticks.map((text) => h('small', {}, text)))];
}
