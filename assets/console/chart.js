// Draws readings against their expected values, a lane for each column. A pointer or the arrow keys read the values.
import {h, show, svg} from './dom.js';

const WIDTH = 1000;
const HEIGHT = 100;
const GAP_STEPS = 5;
const LIMIT_REACH = 2; // spans of the readings, within which a limit is drawn

const isKnown = (value) => value !== null && value !== undefined;

/** Shows the decimals that give `span` three digits. */
export function figure(value, span) {
  const digits = Math.max(0, Math.min(8, 2 - Math.floor(Math.log10(span || Math.abs(value) || 1))));
  return value.toLocaleString('en', {maximumFractionDigits: digits, signDisplay: 'negative'});
}

/** Gives each point's place across the chart, and whether a pause in the log comes before it. */
function placesOf({time, position, rows}) {
  const along = time.every((own, i) => own !== null && (i === 0 || own > time[i - 1])) ? time : position;
  const paces = along.slice(1).map((own, i) => (own - along[i]) / rows[i]);
  const usual = paces.toSorted((a, b) => a - b)[paces.length >> 1] ?? 1;
  const span = along.at(-1) - along[0] || 1;
  return along.map((own, i) => ({x: WIDTH * (own - along[0]) / span, follows: i > 0 && paces[i - 1] < GAP_STEPS * usual}));
}

/** Gives the runs of consecutive points for which `holds`. */
function runsOf(places, holds) {
  const runs = [];
  places.forEach(({follows}, i) => {
    if (!holds(i)) return;
    if (follows && runs.at(-1)?.at(-1) === i - 1) runs.at(-1).push(i);
    else runs.push([i]);
  });
  return runs;
}

function scaleOf(column, isRunning) {
  const shown = (values) => values.filter((value, i) => isKnown(value) && isRunning(i));
  // A band is far wider for some hours after a start, which must not squash the rest.
  const bands = column.band.filter(isKnown).sort((a, b) => a - b);
  const edge = (side) => column.expected.map((value, i) => isKnown(value) ? value + side * Math.min(column.band[i], 2 * bands[bands.length >> 1]) : null);
  const values = [column.low, edge(-1), edge(1)].flatMap(shown);
  if (!values.length) values.push(...column.low.filter(isKnown));
  if (values.length) values.push(Math.max(...column.high.filter(isKnown), ...values));
  const reach = LIMIT_REACH * (Math.max(...values) - Math.min(...values));
  const limits = column.limits.filter((limit) => limit > Math.min(...values) - reach && limit < Math.max(...values) + reach);
  const [least, most] = [Math.min(...values, ...limits), Math.max(...values, ...limits)];
  const y = (value) => Math.max(-5, Math.min(HEIGHT + 5, most > least ? 95 - 90 * (value - least) / (most - least) : 50));
  return {least, most, limits, y, isEmpty: !values.length};
}

function lane(chart, places, column, {isTall, marks, focus}) {
  const isContext = column.role === 'context';
  const isStopped = (i) => chart.stopped[i] === chart.rows[i];
  // What a sensor falls to during a stop stays off its scale, unless the case is about that stop.
  const {least, most, limits, y, isEmpty} = scaleOf(column, (i) => isContext || focus(i) || !isStopped(i));
  const at = (i, value) => `${places[i].x.toFixed(1)},${y(value).toFixed(1)}`;
  const line = (values, kind) => svg('path', {class: kind,
    d: runsOf(places, (i) => isKnown(values[i])).map((run) => `M${run.map((i) => at(i, values[i])).join('L')}h.1`).join('')});
  const area = (low, high, kind, holds) => svg('path', {class: kind, d: runsOf(places, holds).map((run) =>
    `M${[...run.map((i) => at(i, high(i))), ...run.toReversed().map((i) => at(i, low(i)))].join('L')}Z`).join('')});
  const stops = runsOf(places, (i) => 2 * chart.stopped[i] > chart.rows[i]).map((run) => {
    const x = places[run[0]].x;
    return h('div', {class: 'stop', styles: {left: `${x / 10}%`, width: `${((places[run.at(-1) + 1]?.x ?? WIDTH) - x) / 10}%`}});
  });
  const text = (value) => column.levels?.[Math.round(value)] ?? figure(value, most - least);
  const readout = h('span', {class: 'readout'});
  const read = (i) => show(readout, isKnown(column.actual[i]) ? h('b', {}, `${text(column.actual[i])} ${column.unit}`.trim()) : 'no reading',
      isKnown(column.expected[i]) ? `, expected ${text(column.expected[i])} ± ${text(column.band[i])}` : isStopped(i) && ', stopped');
  const node = h('div', {class: `trace ${isTall ? 'tall' : ''} ${isContext ? 'context' : ''}`},
      h('div', {class: 'label'}, h('b', {}, column.name), isContext && h('span', {class: 'soft'}, 'context'), readout),
      h('div', {class: 'scale', 'aria-hidden': 'true'}, !isEmpty && [h('span', {}, text(most)), h('span', {}, text(least))]),
      h('div', {class: 'plot'}, stops,
          svg('svg', {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', 'aria-hidden': 'true'},
              !isEmpty && [
                area((i) => column.expected[i] - column.band[i], (i) => column.expected[i] + column.band[i], 'tolerance', (i) => isKnown(column.expected[i])),
                area((i) => column.low[i], (i) => column.high[i], 'spread', (i) => isKnown(column.low[i])),
                line(column.expected, 'expected'), line(column.actual, 'actual')]),
          limits.map((limit) => h('div', {class: 'limit', styles: {top: `${y(limit)}%`}}, h('span', {}, `Limit ${text(limit)}`))),
          marks.map(({x, name}, k) => h('div', {class: `moment ${x > 0.85 * WIDTH || k === 0 ? 'before' : ''}`, styles: {left: `${x / 10}%`}}, isTall && h('span', {}, name))),
          h('div', {class: 'cursor'})));
  return {node, read};
}

/** The gap between a sensor and its expected value shows slow wear that load and weather hide in the readings. */
function gapColumn(column) {
  const less = (values) => values.map((value, i) => isKnown(value) && isKnown(column.expected[i]) ? value - column.expected[i] : null);
  const gap = less(column.actual);
  return {...column, name: `${column.name}, less its expected value`, unit: column.unit === '°C' ? 'K' : column.unit,
    actual: gap, low: gap, high: gap, expected: less(column.expected), limits: []};
}

function marksOf(chart, places) {
  const xOf = (position) => places[Math.max(0, chart.position.findLastIndex((own) => own <= position))].x;
  if (!isKnown(chart.onset) || chart.opened < chart.position[0]) return [];
  const [onset, opened] = [xOf(chart.onset), xOf(chart.opened)];
  return opened - onset < 0.03 * WIDTH ? [{x: opened, name: 'Opened'}] : [{x: onset, name: 'Onset'}, {x: opened, name: 'Opened'}];
}

/** With `isOfCase`, the first sensor is drawn large, and followed by its gap. */
export function evidenceChart(chart, isOfCase = false) {
  const places = placesOf(chart);
  const marks = marksOf(chart, places);
  const [lead, ...others] = chart.columns;
  const columns = isOfCase && lead?.expected.some(isKnown) ? [lead, gapColumn(lead), ...others] : chart.columns;
  const focus = (i) => isOfCase && chart.stopped[i] > 0 && chart.position[i] >= chart.onset - chart.rows[i] && chart.position[i] <= chart.opened;
  const lanes = columns.map((column, k) => lane(chart, places, column, {isTall: isOfCase && k === 0, marks, focus}));
  const last = places.length - 1;
  const when = h('b');
  let current;
  const read = (i) => {
    current = Math.max(0, Math.min(last, i));
    when.textContent = chart.label[current];
    node.style.setProperty('--cursor', `${places[current].x / 10}%`);
    lanes.forEach((own) => own.read(current));
  };
  const nearest = (x) => places.reduce((best, place, i) => Math.abs(place.x - x) < Math.abs(places[best].x - x) ? i : best, 0);
  const onpointermove = ({clientX}) => {
    const box = node.querySelector('.plot').getBoundingClientRect();
    read(nearest(WIDTH * (clientX - box.left) / box.width));
  };
  const onkeydown = (event) => {
    const step = {ArrowLeft: -1, ArrowRight: 1, PageUp: -20, PageDown: 20, Home: -last, End: last}[event.key];
    if (!step) return;
    event.preventDefault();
    read(current + step);
  };
  const key = (kind, words) => h('span', {class: 'key'}, h('i', {class: kind}), words);
  const node = h('div', {class: 'evidence', tabindex: 0, role: 'group', 'aria-label': 'Chart. The arrow keys read its values.', onpointermove, onkeydown},
      h('div', {class: 'legend'}, key('actual', 'Actual'), key('expected', 'Expected'), key('tolerance', 'Healthy band'),
          chart.stopped.some(Boolean) && key('stop', 'Stopped'), h('span', {class: 'when', 'aria-live': 'polite'}, 'Values at ', when)),
      lanes.map((own) => own.node),
      h('div', {class: 'axis'}, [0, nearest(WIDTH / 2), last].map((i) => h('small', {}, chart.label[i].replace(/( \d\d:\d\d):00$/, '$1')))));
  read(isOfCase ? chart.position.findLastIndex((own) => own <= chart.last_seen) : last);
  return node;
}
