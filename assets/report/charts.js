// Draws the series that src/report/chart_data.cpp embeds, with one zoom shared by all charts.
(() => {
  'use strict';

  const data = JSON.parse(document.getElementById('chart-data').textContent);
  const styles = getComputedStyle(document.documentElement);
  const colour = (name) => styles.getPropertyValue('--' + name).trim();
  const NUMBERED_EVENTS = 50;
  const LEAST_DRAG_PIXELS = 6;

  // The x axis. Calendar times are the file's own clock counted as if it were UTC, so the browser's zone never enters.

  const dated = data.axis === 'calendar';
  const clock = dated || data.axis === 'time of day';
  const toX = (place) => (clock ? place * 1000 : place);
  const step = toX(data.step) || toX(1);
  const whole = [toX(data.extent[0]) - step, toX(data.extent[1]) + step];
  const toSpan = ([from, to, beyondChance]) => ({from: toX(from), to: toX(to), beyondChance});
  const events = data.events.map(toSpan);
  const labelled = data.labelled.map(toSpan);
  let view = whole;

  const plain = (value) => String(Number(value.toPrecision(12)));

  const dayAndTime = (x) => new Date(Math.round(x)).toISOString().replace(/(\.000)?Z/, '').split('T');

  function placeText(x) {
    if (!clock) return (data.axis === 'row' ? 'row ' : '') + plain(x);
    return dayAndTime(x).slice(dated ? 0 : 1).join(' ');
  }

  function timeTickText(date, granularity) {
    const [day, time] = dayAndTime(date.getTime());
    if (granularity >= Dygraph.Granularity.DAILY || time === '00:00:00') {
      return dated ? day : `day ${Math.floor(date.getTime() / 864e5) + 1}`;
    }
    return granularity >= Dygraph.Granularity.MINUTELY ? time.slice(0, 5) : time;
  }

  /** Round values about `pixelsApart` apart, at least `least` apart in value. */
  const roundTicks = (pixelsApart, least, text) => (low, high, pixels) => {
    const rough = Math.max(((high - low) * pixelsApart) / pixels, least);
    const power = 10 ** Math.floor(Math.log10(rough));
    const gap = power * [1, 2, 5, 10].find((digit) => digit * power >= rough);
    const first = Math.ceil(low / gap);
    const count = Math.min(Math.floor(high / gap) - first + 1, 50) || 0;
    return Array.from({length: count}, (_, i) => (first + i) * gap).map((v) => ({v, label: text(v)}));
  };

  const xAxis = () => clock
    ? {ticker: Dygraph.dateTicker, axisLabelFormatter: timeTickText, pixelsPerLabel: 90, axisLabelWidth: 80}
    : {ticker: roundTicks(90, data.axis === 'row' ? 1 : 0, placeText), axisLabelWidth: 100};

  // The y axes. Each gives: toY and text for a value, a ticker, range(low, high) for the values in view, and the
  // healthy bands to shade.

  const axisNumber = (value) => (plain(value).length > 10 ? value.toExponential(3) : plain(value));

  /** Logarithmic once the scores dwarf the threshold, which would otherwise lie on the floor. */
  function scoreScale(values) {
    const top = values.reduce((most, value) => Math.max(most, value ?? 0), 1.5 * data.threshold);
    const compressed = top > 5 * data.threshold;
    const toY = compressed ? Math.log1p : (score) => score;
    function logTicks(low, high, pixels) {
      const ticks = [{v: 0, label: '0'}];
      for (let power = 1; power <= 2 * top; power *= 10) {
        for (const score of [power, 2 * power, 5 * power]) {
          const room = ((toY(score) - ticks[ticks.length - 1].v) / (high - low)) * pixels;
          if (room >= 16 && toY(score) <= high) ticks.push({v: toY(score), label: axisNumber(score)});
        }
      }
      return ticks;
    }
    return {
      toY,
      text: (score) => score.toFixed(2),
      ticker: compressed ? logTicks : roundTicks(30, 0, axisNumber),
      range: () => [0, 1.12 * toY(top)],
      bands: [],
      threshold: toY(data.threshold),
    };
  }

  function numberScale(band) {
    const known = band[0] !== null;
    return {
      toY: (value) => value,
      text: plain,
      ticker: roundTicks(24, 0, axisNumber),
      range(low, high) {
        if (known) [low, high] = [Math.min(low, band[0]), Math.max(high, band[1])];
        if (low > high) return [0, 1];
        const size = Math.max(Math.abs(low), Math.abs(high));
        const margin = high - low > 1e-11 * size ? 0.1 * (high - low) : 0.1 * size || 1;
        return [low - margin, high + margin];
      },
      bands: known ? [band] : [],
    };
  }

  function categoryScale(levels) {
    const text = (index) => levels[index]?.[0] ?? `value ${index + 1}`;
    // dygraphs sets tick labels as HTML.
    const escaped = (index) => text(index).replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`);
    return {
      toY: (index) => index,
      text,
      ticker: roundTicks(16, 1, escaped),
      range: (low, high) => [-0.6, Math.max(high, levels.length - 1) + 0.6],
      bands: levels.flatMap(([, healthy], index) => (healthy ? [[index - 0.35, index + 0.35]] : [])),
      stepped: true,
    };
  }

  // Charts

  function paintBackground(context, area, graph, scale) {
    function stripe({from, to}, fill, top = area.y, height = area.h) {
      if (to < view[0] || from > view[1]) return null;
      const left = Math.max(graph.toDomXCoord(from), area.x);
      const width = Math.min(graph.toDomXCoord(to), area.x + area.w) - left;
      context.fillStyle = fill;
      context.fillRect(left - 1, top, width + 2, height);
      return left;
    }
    const isScore = scale.threshold !== undefined;
    context.save();
    context.font = '600 11px sans-serif';
    if (data.scoredFrom > data.extent[0]) {
      const left = stripe({from: whole[0], to: toX(data.scoredFrom)}, colour('history'));
      context.fillStyle = colour('soft');
      if (isScore && left !== null && graph.toDomXCoord(toX(data.scoredFrom)) - left > 100) {
        context.fillText('healthy history', left + 8, area.y + 14);
      }
    }
    const [fault, chance] = [colour('fault'), colour('chance')];
    events.forEach((event, rank) => !event.beyondChance && (isScore || rank === currentEvent) && stripe(event, chance));
    const faultEdges = events.filter((event) => event.beyondChance).map((event) => stripe(event, fault));
    context.fillStyle = colour('band');
    for (const [low, high] of scale.bands) {
      const top = graph.toDomYCoord(high);
      context.fillRect(area.x, top - 1, area.w, graph.toDomYCoord(low) - top + 2);
    }
    if (isScore) {
      const fill = colour('labelled');
      for (const span of labelled) stripe(span, fill, area.y + area.h - 5, 5);
      context.fillStyle = colour('poor');
      const numbered = [];
      faultEdges.slice(0, NUMBERED_EVENTS).forEach((left, rank) => {
        if (left === null || numbered.some((other) => Math.abs(other - left) < 18)) return;
        numbered.push(left);
        context.fillText(rank + 1, left + 4, area.y + 14);
      });
    }
    context.restore();
  }

  class Chart {
    constructor(figure, {points, band, levels}) {
      this.xs = points.filter((_, i) => i % 2 === 0).map(toX);
      this.values = points.filter((_, i) => i % 2 === 1);
      if (band) this.scale = numberScale(band);
      else this.scale = levels ? categoryScale(levels) : scoreScale(this.values);

      this.plot = figure.querySelector('.plot');
      this.readout = figure.querySelector('output');
      const layer = (className) => this.plot.appendChild(Object.assign(document.createElement('div'), {className}));
      const canvas = layer('canvas');
      this.cursor = Object.assign(layer('cursor'), {hidden: true});
      // An element rather than paint, so that a dense score line cannot cover it.
      const threshold = this.scale.threshold === undefined ? null : layer('threshold');
      const rows = this.xs.map((x, i) => [x, this.values[i] === null ? NaN : this.scale.toY(this.values[i])]);
      this.graph = new Dygraph(canvas, rows, {
        labels: ['x', 'y'],
        labelsUTC: true,
        legend: 'never',
        interactionModel: {},
        highlightCircleSize: 0,
        color: colour('line'),
        strokeWidth: 1.2,
        pointSize: 2,
        stepPlot: Boolean(this.scale.stepped),
        gridLineColor: colour('grid'),
        gridLineWidth: 1,
        axisLineColor: colour('soft'),
        axisLabelFontSize: 12,
        xAxisHeight: 24,
        axes: {x: xAxis(), y: {ticker: this.scale.ticker, axisLabelWidth: 62}},
        underlayCallback: (context, area, graph) => paintBackground(context, area, graph, this.scale),
        drawCallback: (graph) => {
          figure.dataset.drawn = view.map(placeText).join(' to ');
          if (!threshold) return;
          const {x, w} = graph.getArea();
          threshold.style.cssText = `left:${x}px;width:${w}px;top:${graph.toDomYCoord(this.scale.threshold)}px`;
        },
        ...this.window(),
      });
      this.listen();
    }

    window() {
      let [low, high] = [Infinity, -Infinity];
      for (let i = this.nearest(view[0]), last = this.nearest(view[1]); i <= last; ++i) {
        if (this.values[i] !== null) [low, high] = [Math.min(low, this.values[i]), Math.max(high, this.values[i])];
      }
      return {dateWindow: [...view], valueRange: this.scale.range(low, high)};
    }

    nearest(x) {
      let [low, high] = [0, this.xs.length - 1];
      while (high - low > 1) {
        const middle = (low + high) >> 1;
        if (this.xs[middle] <= x) low = middle;
        else high = middle;
      }
      return x - this.xs[low] <= this.xs[high] - x ? low : high;
    }

    /** Marks the stretch between two places and reads out the value at the second; clears both without arguments. */
    mark(from, to) {
      this.cursor.hidden = from === undefined;
      this.readout.textContent = '';
      if (from === undefined) return;
      const [left, right] = [from, to].map((x) => this.graph.toDomXCoord(x)).sort((a, b) => a - b);
      Object.assign(this.cursor.style, {left: left + 'px', width: right - left + 'px'});
      const i = this.nearest(to);
      if (this.values[i] === null) return;
      this.readout.textContent = `${placeText(this.xs[i])}  ·  ${this.scale.text(this.values[i])}`;
    }

    // Pointer events serve mouse and finger alike, and leave a vertical swipe to scroll the page.
    listen() {
      const placeOf = (pointer) => {
        const x = this.graph.toDataXCoord(pointer.clientX - this.plot.getBoundingClientRect().left);
        return Math.min(Math.max(x, view[0]), view[1]);
      };
      let drag = null;
      const track = (pointer) => markAll(drag ? drag.x : placeOf(pointer), placeOf(pointer));
      const stop = () => {
        drag = null;
        markAll();
      };
      this.plot.addEventListener('pointerdown', (pointer) => {
        if (pointer.button !== 0) return;
        drag = {x: placeOf(pointer), pixel: pointer.clientX};
        this.plot.setPointerCapture(pointer.pointerId);
        track(pointer);
      });
      this.plot.addEventListener('pointermove', track);
      this.plot.addEventListener('pointerup', (pointer) => {
        if (drag && Math.abs(pointer.clientX - drag.pixel) >= LEAST_DRAG_PIXELS) {
          show(Math.min(drag.x, placeOf(pointer)), Math.max(drag.x, placeOf(pointer)));
        }
        drag = null;
      });
      this.plot.addEventListener('pointercancel', stop);
      this.plot.addEventListener('pointerleave', (pointer) => pointer.pointerType === 'mouse' && stop());
      this.plot.addEventListener('dblclick', () => show(...whole));
    }
  }

  // The shared view

  let currentEvent = null;
  const series = [data.score, ...data.sensors];
  const charts = [...document.querySelectorAll('.chart')].map((figure, i) => new Chart(figure, series[i]));
  const eventRows = document.querySelectorAll('[data-event]');
  const buttons = document.querySelectorAll('[data-view]');

  function markAll(from, to) {
    for (const chart of charts) chart.mark(from, to);
  }

  function updateControls() {
    const [atStart, atEnd] = [view[0] <= whole[0], view[1] >= whole[1]];
    const idle = {earlier: atStart, later: atEnd, out: atStart && atEnd, all: atStart && atEnd, in: false};
    for (const button of buttons) button.disabled = idle[button.dataset.view];
    for (const row of eventRows) row.classList.toggle('current', Number(row.dataset.event) === currentEvent);
  }

  function show(from, to, event = null) {
    const width = Math.max(to - from, 2 * step);
    const start = Math.max(Math.min((from + to - width) / 2, whole[1] - width), whole[0]);
    view = width >= whole[1] - whole[0] ? whole : [start, Math.min(start + width, whole[1])];
    currentEvent = event;
    markAll();
    for (const chart of charts) chart.graph.updateOptions(chart.window());
    updateControls();
  }

  for (const button of buttons) {
    // How far each end of the view moves, in widths of the view.
    const move = {earlier: [-0.5, -0.5], later: [0.5, 0.5], in: [0.25, -0.25], out: [-0.5, 0.5]}[button.dataset.view];
    button.addEventListener('click', () =>
      show(...(move ? view.map((x, end) => x + move[end] * (view[1] - view[0])) : whole)));
  }

  for (const row of eventRows) {
    const rank = Number(row.dataset.event);
    const {from, to} = events[rank];
    const margin = Math.max((to - from) / 2, 40 * step);
    const choose = () => show(from - margin, to + margin, rank);
    row.addEventListener('click', choose);
    row.addEventListener('keydown', (press) => press.key === 'Enter' && choose());
  }

  for (const moment of ['beforeprint', 'afterprint']) {
    addEventListener(moment, () => {
      document.body.classList.toggle('printing', moment === 'beforeprint');
      for (const chart of charts) chart.graph.resize();
    });
  }
  updateControls();
})();
