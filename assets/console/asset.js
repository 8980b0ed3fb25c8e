import {askAndSend, askForDowntime, askToRetrain, stepTable} from './answers.js';
import {api, follow, path} from './api.js';
import {caseTable} from './cases.js';
import {evidenceChart} from './chart.js';
import {ask, badge, choices, counted, field, h, heading, localTime, redraw, svg, table} from './dom.js';
import {eventCard} from './events.js';
import {sign} from './lights.js';

const SENSORS = 24; // in one chart
const SPANS = {200: '200 rows', 2000: '2,000', 20000: '20,000', 4000000000: 'All'};

/** Whether the asset's model takes Retrain and downtime. A watch of release 0.1 did not store that. */
const retrains = (asset) => asset.retrains ?? !asset.images;

export function watchCommand(name) {
  return h('code', {}, `andon watch ${/^\w[\w.-]*$/.test(name) ? name : `'${name.replaceAll('\'', '\'\\\'\'')}'`} SOURCE`);
}

function trend({recent_scores: scores = [], threshold}) {
  if (scores.length < 2 || scores.every((score) => score === null)) return null;
  const top = Math.log1p(Math.max(2 * threshold, ...scores));
  const y = (score) => 46 - 44 * Math.log1p(score ?? 0) / top;
  const points = scores.map((score, i) => `${300 * i / (scores.length - 1)},${y(score)}`).join(' ');
  return [svg('svg', {class: 'trend', viewBox: '0 0 300 48', preserveAspectRatio: 'none', role: 'img', 'aria-label': 'The latest scores'},
      svg('line', {x2: 300, y1: y(threshold), y2: y(threshold)}), svg('polyline', {points})),
  h('small', {}, 'The latest scores. Those over the dashed line alarm.')];
}

function facts(asset) {
  if (asset.rows === undefined) return !asset.trouble && h('p', {class: 'soft'}, 'Start it with ', watchCommand(asset.name));
  const skipped = asset.malformed + asset.late;
  return h('p', {class: 'facts'},
      asset.area && h('span', {}, asset.area),
      h('span', {}, counted(asset.rows, asset.item ?? (asset.images ? 'image' : 'row'))),
      asset.last_time && h('span', {}, `to ${asset.last_time}`),
      h('span', {}, `model v${asset.version}`),
      skipped > 0 && h('span', {class: 'caution'}, `${skipped} skipped`),
      asset.undelivered > 0 && h('span', {class: 'caution'}, `${asset.undelivered} undelivered`),
      !asset.watched && h('span', {class: 'caution'}, 'not being watched'));
}

const askForArea = (asset) => ask({
  title: 'Area',
  text: 'The board can group and filter its assets by area.',
  fields: field('Area', h('input', {name: 'area', value: asset.area, maxlength: 40, placeholder: 'Boiler house'})),
  action: 'Save',
  submit: (values) => api(path`/api/assets/${asset.name}`, values).then(() => dispatchEvent(new Event('answered'))),
});

function versionRow(model, {version, created, origin, reason, promoted}) {
  const url = path`/api/models/${model.name}/versions/${version}`;
  const restore = () => askAndSend({
    title: `Restore version ${version}`,
    text: 'It will be used at once, untested. Dismissals, offsets and downtime that came after it are taken back.',
    action: 'Restore',
    url: `${url}/restore`,
  });
  return [
    h('a', {href: `${url}/file`, title: 'Download'}, `v${version}`),
    [h('b', {}, origin), ' ', !promoted && badge('amber', 'Not promoted'), h('small', {}, reason)],
    h('span', {class: 'time'}, localTime(created)),
    version === model.version ? badge('green', 'In use') : h('button', {'aria-label': `Restore version ${version}`, onclick: restore}, 'Restore'),
  ];
}

export function assetPage(page, name) {
  const view = {rows: '2000', offset: 0};
  const load = async () => {
    const asset = await api(path`/api/assets/${name}`);
    return {asset, ...asset.version > 0 ? await loadRecords() : {model: {versions: []}, cases: [], events: [], steps: []}};
  };
  const loadRecords = async () => Object.assign(...await Promise.all([
    api(path`/api/models/${name}`).then((model) => ({model})),
    api(path`/api/assets/${name}/chart?rows=${view.rows}&offset=${view.offset}`),
    api(path`/api/cases?asset=${name}&limit=20`),
    api(path`/api/events?asset=${name}&limit=50`),
    api(path`/api/steps?asset=${name}&limit=20`),
  ]), {view});
  const change = (changes) => {
    Object.assign(view, changes);
    refresh();
  };
  const sensors = (chart) => h('section', {},
      h('div', {class: 'heading'}, h('h2', {}, 'Sensors'), choices(SPANS, view.rows, (rows) => change({rows}))),
      evidenceChart(chart),
      chart.sensor_count > SENSORS && h('div', {class: 'buttons last'},
          h('button', {disabled: view.offset === 0, onclick: () => change({offset: view.offset - SENSORS})}, 'Previous sensors'),
          h('button', {disabled: view.offset + SENSORS >= chart.sensor_count, onclick: () => change({offset: view.offset + SENSORS})}, 'Next sensors')));
  const section = (title, content) => h('section', {}, h('h2', {}, title), content || h('p', {class: 'soft'}, 'None so far.'));
  const first = (urgent, rest) => [...urgent, ...rest.filter(({id}) => !urgent.some((own) => own.id === id))];

  const refresh = follow(page, load, ({asset, model, chart, cases, events, steps}) => {
    // A series' events are shown unless a case stands for them, or chance explains them.
    const shown = first(asset.events, events).filter((event) => !event.case &&
        (!asset.has_cases || event.kind !== 'anomaly' || event.beyond_chance || event.name || event.state !== 'closed'));
    redraw(page,
        heading(name, h('button', {onclick: () => askForArea(asset)}, 'Area'), asset.rows > 0 && retrains(asset) && [
          h('button', {onclick: () => askForDowntime(name)}, 'Mark downtime'),
          h('button', {onclick: () => askToRetrain(name)}, 'Retrain'),
        ], asset.images && [
          h('button', {onclick: () => askToRetrain(name, true)}, 'Retrain'),
          h('a', {class: 'button primary', href: path`#/stations/${name}`}, 'Station'),
        ]),
        h('section', {class: `lead ${asset.light}`},
            h('div', {class: 'title'}, sign(asset.light), h('div', {}, h('h2', {}, asset.condition), h('small', {}, asset.source === '-' ? 'Standard input' : asset.source))),
            asset.trouble && h('p', {class: 'caution'}, asset.trouble),
            !chart && trend(asset), facts(asset)),
        (asset.has_cases || cases.length > 0) && section('Cases', cases.length > 0 && caseTable(first(asset.cases, cases))),
        (shown.length > 0 || !asset.has_cases) && section(asset.has_cases ? 'Other events' : 'Events', shown.length > 0 && shown.map(eventCard)),
        chart && sensors(chart),
        steps.length > 0 && section('Steps', stepTable(steps)),
        section('Versions of the model', table(['Version', 'Change', 'Made', ''], model.versions.toReversed().map((version) => versionRow(model, version)))));
  }, 3000);
}
